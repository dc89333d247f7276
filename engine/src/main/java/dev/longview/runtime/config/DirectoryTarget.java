package dev.longview.runtime.config;

import dev.longview.config.Section;
import java.nio.file.Path;
import java.util.Optional;

/** The settings under {@code destinations.NAME.directory}. */
public record DirectoryTarget(Path path, FileLayout layout) implements DestinationTarget {
  static final String KIND = "directory";

  static Optional<DirectoryTarget> read(Section section) {
    if (!section.has("path")) {
      section.addError("path", "is missing");
    }
    FileLayout layout = FileLayout.read(section);
    return section.readPath("path").map(path -> new DirectoryTarget(path, layout));
  }

  @Override
  public String formatIdentity() {
    return path.toAbsolutePath().normalize() + " " + layout.format() + " " + layout.contents();
  }
}
