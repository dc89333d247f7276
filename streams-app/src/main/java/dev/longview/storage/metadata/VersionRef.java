package dev.longview.storage.metadata;

import dev.longview.common.errors.InvalidInputException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A named reference to a version. It exempts the version from {@code versions.keep}, but not from
 * {@code versions.max_age}.
 *
 * @param versionCreatedAt copied here, since the version's own entry is removed when it expires
 */
public record VersionRef(String name, long version, Instant versionCreatedAt, Instant setAt) {

  private static final Pattern NAME_PATTERN = Pattern.compile("[A-Za-z][A-Za-z0-9._-]{0,63}");

  public static VersionRef of(String name, Version version, Instant now) {
    return new VersionRef(validateName(name), version.number(), version.createdAt(), now);
  }

  /**
   * Returns {@code name} if it is valid. It must start with a letter, so that it can't be confused
   * with a version number.
   */
  public static String validateName(String name) {
    if (!NAME_PATTERN.matcher(name).matches()) {
      throw new InvalidInputException(
          "A name is a letter, then up to 63 letters, digits, dots, underscores or hyphens.");
    }
    return name;
  }

  /** Returns all references of one type, sorted by name. */
  public static List<VersionRef> listAll(
      MetadataStore metadataStore, MetadataType<VersionRef> type) {
    return metadataStore.getAll(type).stream()
        .sorted(Comparator.comparing(VersionRef::name))
        .toList();
  }
}
