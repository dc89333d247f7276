package dev.longview.config;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Resolves {@code ${ENV_VAR}} and {@code ${file:PATH}} references.
 *
 * @param baseDirectory the directory against which relative paths are resolved
 */
record ReferenceResolver(Map<String, String> environment, Path baseDirectory) {
  static final ReferenceResolver NONE = new ReferenceResolver(Map.of(), Path.of(""));

  private static final Pattern REFERENCE_PATTERN = Pattern.compile("\\$\\{([^}]+)}");
  private static final String FILE_PREFIX = "file:";

  static boolean isReference(String text) {
    return REFERENCE_PATTERN.matcher(text).matches();
  }

  /**
   * Replaces each reference in {@code text} with its value.
   *
   * @throws IllegalArgumentException naming the missing variable or file
   */
  String interpolate(String text) {
    return REFERENCE_PATTERN
        .matcher(text)
        .replaceAll(match -> Matcher.quoteReplacement(resolve(match.group(1))));
  }

  private String resolve(String reference) {
    if (!reference.startsWith(FILE_PREFIX)) {
      return Optional.ofNullable(environment.get(reference))
          .orElseThrow(
              () -> new IllegalArgumentException("needs the environment variable " + reference));
    }
    Path file = baseDirectory.resolve(reference.substring(FILE_PREFIX.length()));
    try {
      return TextFile.read(file).strip();
    } catch (IOException e) {
      throw new IllegalArgumentException("can't read " + file, e);
    }
  }
}
