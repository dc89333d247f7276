package dev.longview.runtime.config;

import dev.longview.config.Deferred;
import dev.longview.config.Section;
import dev.longview.schema.parse.DateOrder;
import dev.longview.source.file.ReadOptions;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A directory of input files, and the options for reading them.
 *
 * @param root the directory to which the source's paths are confined
 */
public record FileSource(Path root, @Nullable String pattern, ReadOptions options) {

  /** The sources under {@code sources.files}, by name. */
  static Map<String, Deferred<FileSource>> readAll(Section files) {
    Map<String, Deferred<FileSource>> sources = new LinkedHashMap<>();
    files.listKeys().forEach(name -> sources.put(name, read(files.getSourceSection(name))));
    return sources;
  }

  private static Deferred<FileSource> read(Section source) {
    if (!source.has("root")) {
      source.addError("root", "is missing");
    }
    Optional<Path> root = source.readPath("root");
    String pattern = source.readText("pattern").orElse(null);
    ReadOptions options = readOptions(source);
    return source.createDeferred(
        root.map(directory -> new FileSource(directory, pattern, options)));
  }

  /** Reads the options common to local and remote file sources. */
  static ReadOptions readOptions(Section source) {
    Section mapSection = source.getSection("map");
    Map<String, String> renames = new HashMap<>();
    mapSection.listKeys().forEach(name -> renames.put(name, mapSection.readRequiredText(name)));
    return new ReadOptions(
        source.readText("table").orElse(null),
        source.readZone("zone").orElse(null),
        source.readChoice("date_order", DateOrder.values()).orElse(null),
        source
            .readValue("encoding", "an encoding such as windows-1252", Charset::forName)
            .orElse(null),
        source.readStringList("columns"),
        renames,
        !source.readBoolean("quotes").orElse(true));
  }
}
