package dev.longview.source.sftp;

import dev.longview.common.errors.LongviewException;
import dev.longview.source.file.FileNames;
import java.nio.file.FileSystems;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.regex.Pattern;

/** A remote directory, and a glob for the names of the files to download from it. */
public final class PathPattern {
  /**
   * File names from the server are untrusted, and must not contain path separators or control
   * characters.
   */
  private static final Pattern ILLEGAL_NAME_CHARACTER = Pattern.compile("[/\\\\\\p{Cc}]");

  private final String directory;
  private final PathMatcher nameMatcher;

  /**
   * Parses a pattern such as {@code /Export/*.zip}. A pattern that ends with a slash matches every
   * file.
   *
   * @throws IllegalArgumentException if {@code pattern} is invalid; the message gives the reason
   */
  public PathPattern(String pattern) {
    int nameStartIndex = pattern.lastIndexOf('/') + 1;
    directory = nameStartIndex == 0 ? "./" : pattern.substring(0, nameStartIndex);
    if (directory.matches(".*[*?\\[{].*")) {
      throw new IllegalArgumentException("only the file's name may hold wildcards");
    }
    String glob = nameStartIndex == pattern.length() ? "*" : pattern.substring(nameStartIndex);
    nameMatcher = FileSystems.getDefault().getPathMatcher("glob:" + glob);
  }

  /** Returns the directory, with its trailing slash. */
  public String getDirectory() {
    return directory;
  }

  boolean matches(String name) {
    try {
      return !ILLEGAL_NAME_CHARACTER.matcher(name).find()
          && !FileNames.isUnfinishedOrHidden(name)
          && nameMatcher.matches(Path.of(name));
    } catch (InvalidPathException e) {
      throw new LongviewException(
          "The server lists %s, which this machine's locale can't encode. Set LANG=C.UTF-8."
              .formatted(name),
          e);
    }
  }
}
