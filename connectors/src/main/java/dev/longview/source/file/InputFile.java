package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.source.file.format.Content;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A file to load. Its content is opened several times, so content that is expensive to fetch or can
 * be read only once is first {@linkplain TempFiles#copyToFile copied} to disk.
 *
 * @param name shown in messages and stored in the metadata store; its last segment may identify the
 *     table
 * @param path the location of the content, if it is a local file
 * @param discovered whether the file was found in a directory or an archive, not specified
 *     explicitly. A discovered file that clearly has no rows is skipped, whereas an explicit one is
 *     rejected.
 */
public record InputFile(
    String name,
    long size,
    Instant modified,
    Content content,
    @Nullable Path path,
    boolean discovered) {

  public static InputFile of(Path path) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
      return new InputFile(
          path.toString(),
          attributes.size(),
          attributes.lastModifiedTime().toInstant(),
          () -> Files.newInputStream(path),
          path,
          false);
    } catch (IOException e) {
      throw new InvalidInputException(
          "Can't read " + path + ": check that it exists, and its permissions.", e);
    }
  }

  public InputFile withNameAndModifiedTime(String newName, Instant newModified) {
    return new InputFile(newName, size, newModified, content, path, discovered);
  }

  public InputFile asDiscovered() {
    return new InputFile(name, size, modified, content, path, true);
  }

  /** Returns {@code name} without its directory and archive prefixes. */
  String getBaseName() {
    return name.substring(Math.max(name.lastIndexOf('/'), name.lastIndexOf('\\')) + 1);
  }
}
