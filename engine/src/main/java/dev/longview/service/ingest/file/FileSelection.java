package dev.longview.service.ingest.file;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The files that a load reads.
 *
 * @param inputs in load order; may be empty if {@code sourceName} is set
 * @param sourceName a key of {@code sources.files}, whose root confines the paths and whose
 *     settings are the default read options; or {@code sftp}, which takes no inputs
 * @param pattern a glob that the files must match
 * @param workingDirectory the base of relative paths if {@code sourceName} is null
 */
public record FileSelection(
    List<LoadInput> inputs,
    @Nullable String sourceName,
    @Nullable String pattern,
    Path workingDirectory) {
  public FileSelection {
    inputs = List.copyOf(inputs);
  }

  /** Selects {@code inputs}, with paths relative to the process's working directory. */
  public static FileSelection of(LoadInput... inputs) {
    return new FileSelection(List.of(inputs), null, null, Path.of(""));
  }

  /** Selects files and directories. */
  public static FileSelection ofPaths(Path... paths) {
    return of(Stream.of(paths).map(LoadInput.LocalPath::new).toArray(LoadInput[]::new));
  }

  /** Selects the files of a configured source. */
  public static FileSelection ofSource(String sourceName) {
    return new FileSelection(List.of(), sourceName, null, Path.of(""));
  }

  public FileSelection withPattern(@Nullable String pattern) {
    return new FileSelection(inputs, sourceName, pattern, workingDirectory);
  }
}
