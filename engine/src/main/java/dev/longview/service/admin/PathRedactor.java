package dev.longview.service.admin;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Replaces the configured paths, and their parent directories, with placeholders in messages. */
public final class PathRedactor {
  /** In reverse order, so that a path is replaced before any path that is its prefix. */
  private final Map<String, String> placeholdersByPath = new TreeMap<>(Comparator.reverseOrder());

  PathRedactor(Map<Path, String> placeholders) {
    placeholders.forEach((path, placeholder) -> {
      for (Path variant :
          List.of(path, path.normalize(), resolveExistingLinks(path.toAbsolutePath()))) {
        placeholdersByPath.put(variant.toString(), placeholder);
        Path parent = variant.getParent();
        if (parent != null && parent.getParent() != null) {
          placeholdersByPath.putIfAbsent(parent.toString(), "<directory>");
        }
      }
    });
  }

  public String redactPaths(String message) {
    String redacted = message;
    for (Map.Entry<String, String> entry : placeholdersByPath.entrySet()) {
      // The lookbehind keeps a short path such as /data from matching inside a longer one.
      redacted =
          redacted.replaceAll("(?<![\\w>])" + Pattern.quote(entry.getKey()), entry.getValue());
    }
    return redacted;
  }

  /** Resolves the symbolic links in the longest prefix of {@code path} that exists. */
  private static Path resolveExistingLinks(Path path) {
    try {
      return path.toRealPath();
    } catch (IOException missingOrUnreadable) {
      Path parent = path.getParent();
      return parent == null ? path : resolveExistingLinks(parent).resolve(parent.relativize(path));
    }
  }
}
