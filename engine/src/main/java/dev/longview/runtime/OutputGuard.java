package dev.longview.runtime;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Validates every output path that a user passes to a command. It rejects a path in any history's
 * data directory, and the path of a keyring or a configuration file.
 *
 * <p>It never opens a file in a data directory, because closing a descriptor of a lock file would
 * release this process's lock.
 *
 * @param dataDirectory this history's data directory, which need not exist
 * @param protectedFiles this history's keyring and configuration files, which need not exist
 */
public record OutputGuard(Path dataDirectory, List<Path> protectedFiles) {
  private static final int MAX_SYMBOLIC_LINKS = 40;
  private static final long MAX_KEYRING_BYTES = 1 << 20;

  /** Creates the guard of the data directory and the keyring of {@code runtime}. */
  public static OutputGuard of(HistoryRuntime runtime) {
    return new OutputGuard(
        runtime.getDataDirectory().getRoot(),
        runtime.getConfiguredSettings().keyring().stream().toList());
  }

  /**
   * Validates {@code output}, and returns it without symbolic links and {@code ..} elements.
   *
   * @throws InvalidInputException if {@code output} is in a data directory or is a protected file
   */
  public Path checkPath(Path output) {
    try {
      Path resolved = resolveLinks(output);
      Optional<Path> enclosingDataDirectory =
          isInOwnDataDirectory(resolved) ? Optional.of(dataDirectory) : findDataDirectory(resolved);
      if (enclosingDataDirectory.isPresent()) {
        throw new InvalidInputException(
            "Can't write %s: it is inside the data directory %s. Give a path outside it."
                .formatted(output, enclosingDataDirectory.get()));
      }
      if (isProtectedFile(resolved)) {
        throw new InvalidInputException(
            "Can't write %s: it is a keyring or a configuration file. Give another path."
                .formatted(output));
      }
      return resolved;
    } catch (IOException | UncheckedIOException e) {
      throw new LongviewException("Can't check the output path %s (%s).".formatted(output, e), e);
    }
  }

  /** Refuses to create {@code newDataDirectory} inside the data directory of another history. */
  public static void checkNotNested(Path newDataDirectory) {
    Optional<Path> enclosingDataDirectory =
        Optional.ofNullable(resolveLinks(newDataDirectory).getParent())
            .flatMap(OutputGuard::findDataDirectory);
    if (enclosingDataDirectory.isPresent()) {
      throw new InvalidInputException(
          "%s is inside the data directory %s. Give --data that directory, or one outside it."
              .formatted(newDataDirectory, enclosingDataDirectory.get()));
    }
  }

  private boolean isInOwnDataDirectory(Path resolved) throws IOException {
    Path root = resolveLinks(dataDirectory);
    if (resolved.startsWith(root)) {
      return true;
    }
    if (!Files.isDirectory(root)) {
      return false;
    }
    // An entry such as kafka/ may be a symbolic link to another disk.
    try (Stream<Path> entries = Files.list(root)) {
      if (entries.map(OutputGuard::resolveLinks).anyMatch(resolved::startsWith)) {
        return true;
      }
    }
    return Files.isRegularFile(resolved)
        && (int) Files.getAttribute(resolved, "unix:nlink") > 1
        && containsHardLink(root, resolved);
  }

  private static boolean containsHardLink(Path entry, Path file) throws IOException {
    try {
      if (!Files.isDirectory(entry)) {
        return Files.isSameFile(entry, file);
      }
      try (Stream<Path> children = Files.list(entry)) {
        for (Path child : children.toList()) {
          if (containsHardLink(child, file)) {
            return true;
          }
        }
      }
      return false;
    } catch (NoSuchFileException deletedByRunningService) {
      return false;
    }
  }

  private boolean isProtectedFile(Path resolved) throws IOException {
    boolean exists = Files.isRegularFile(resolved);
    for (Path file : protectedFiles) {
      if (resolved.equals(resolveLinks(file))
          || (exists && Files.exists(file) && Files.isSameFile(file, resolved))) {
        return true;
      }
    }
    return exists && (resolved.endsWith("longview.yaml") || isKeyring(resolved));
  }

  /** Recognizes a copy of a keyring, or another history's, by the fields of its Tink keysets. */
  private static boolean isKeyring(Path file) throws IOException {
    if (!Files.isReadable(file) || Files.size(file) > MAX_KEYRING_BYTES) {
      return false;
    }
    String content = Files.readString(file, ISO_8859_1);
    return content.startsWith("{")
        && Stream.of("\"encryption\"", "\"digest\"", "\"primaryKeyId\"")
            .allMatch(content::contains);
  }

  /** Returns {@code path} or its nearest ancestor that has the layout of a data directory. */
  private static Optional<Path> findDataDirectory(Path path) {
    for (Path directory = path; directory != null; directory = directory.getParent()) {
      if (Files.exists(directory.resolve("read-model/history.duckdb"))
          || (Files.isRegularFile(directory.resolve("lock"))
              && Files.exists(directory.resolve("kafka/meta.properties")))) {
        return Optional.of(directory);
      }
    }
    return Optional.empty();
  }

  /** As {@link Path#toRealPath}, but neither the path nor the target of a link has to exist. */
  private static Path resolveLinks(Path path) {
    return resolveLinks(path.toAbsolutePath(), MAX_SYMBOLIC_LINKS);
  }

  private static Path resolveLinks(Path absolute, int remainingLinks) {
    Path resolved = absolute.getRoot();
    for (int index = 0; index < absolute.getNameCount(); index++) {
      Path next = resolved.resolve(absolute.getName(index)).normalize();
      if (Files.isSymbolicLink(next)) {
        if (remainingLinks == 0) {
          throw new InvalidInputException(next + " is part of a loop of symbolic links.");
        }
        try {
          next = resolveLinks(resolved.resolve(Files.readSymbolicLink(next)), remainingLinks - 1);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
      resolved = next;
    }
    return resolved;
  }
}
