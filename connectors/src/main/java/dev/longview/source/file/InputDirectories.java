package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Resolves local paths to input files. */
public final class InputDirectories {
  static final Comparator<InputFile> OLDEST_FIRST =
      Comparator.comparing(InputFile::modified).thenComparing(InputFile::name);

  private InputDirectories() {}

  /**
   * Lists a file, or all files under a directory, oldest first. Hidden and unfinished files are
   * excluded.
   *
   * @param root if not null, {@code inputPath} is relative to it, and neither the path nor a
   *     symbolic link may resolve outside it
   * @throws InvalidInputException if the path doesn't exist
   */
  public static List<InputFile> list(
      Path inputPath, @Nullable String pattern, @Nullable Path root) {
    Path path = root == null ? inputPath : root.resolve(inputPath).normalize();
    Predicate<Path> filter = createMatcher(pattern);
    try {
      if (root != null) {
        checkInsideRoot(root, path);
      }
      if (!Files.exists(path)) {
        throw new InvalidInputException("There is no file or directory " + path + ".");
      }
      if (!Files.isDirectory(path)) {
        return filter.test(path.getFileName()) ? List.of(InputFile.of(path)) : List.of();
      }
      List<InputFile> files = walkDirectory(path, filter);
      if (root != null) {
        for (InputFile file : files) {
          checkInsideRoot(root, Path.of(file.name()));
        }
      }
      return files;
    } catch (IOException | UncheckedIOException e) {
      throw new InvalidInputException("Can't list " + path + ": " + e.getMessage(), e);
    }
  }

  /**
   * Creates a predicate for paths relative to a directory. A {@code pattern} without a slash
   * matches the file name at any depth; null matches every file.
   */
  public static Predicate<Path> createMatcher(@Nullable String pattern) {
    if (pattern == null) {
      return path -> true;
    }
    try {
      PathMatcher glob = FileSystems.getDefault().getPathMatcher("glob:" + pattern);
      // As in a shell, a leading double-star segment also matches zero directories.
      return path ->
          pattern.contains("/")
              ? glob.matches(path)
                  || (pattern.startsWith("**/") && glob.matches(Path.of("any").resolve(path)))
              : glob.matches(path.getFileName());
    } catch (PatternSyntaxException e) {
      throw new InvalidInputException(
          pattern + " is not a pattern such as Opens_*.csv: " + e.getDescription() + ".");
    }
  }

  private static List<InputFile> walkDirectory(Path directory, Predicate<Path> filter)
      throws IOException {
    Path realDirectory = directory.toRealPath();
    try (Stream<Path> paths = Files.walk(realDirectory)) {
      return paths
          .filter(Files::isRegularFile)
          .map(realDirectory::relativize)
          .filter(relative -> isVisible(relative) && filter.test(relative))
          .filter(relative -> !isInBackupDirectory(realDirectory, relative))
          .map(relative -> InputFile.of(directory.resolve(relative)).asDiscovered())
          .sorted(OLDEST_FIRST)
          .toList();
    }
  }

  /** Whether a subdirectory of {@code root} that holds rotated backups contains the file. */
  private static boolean isInBackupDirectory(Path root, Path relative) {
    return Stream.iterate(relative.getParent(), Objects::nonNull, Path::getParent)
        .anyMatch(directory -> Files.exists(root.resolve(directory).resolve(".longview-backups")));
  }

  private static boolean isVisible(Path relative) {
    for (Path part : relative) {
      if (FileNames.isUnfinishedOrHidden(part.toString())) {
        return false;
      }
    }
    return true;
  }

  /** Throws if {@code path} resolves outside {@code root}, directly or through a symbolic link. */
  public static void checkInsideRoot(Path root, Path path) throws IOException {
    boolean inside =
        Files.exists(path)
            ? path.toRealPath().startsWith(root.toRealPath())
            : path.toAbsolutePath().startsWith(root.toAbsolutePath().normalize());
    if (!inside) {
      throw new InvalidInputException(path + " lies outside the source's root, " + root + ".");
    }
  }
}
