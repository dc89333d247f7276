package dev.longview.storage.metadata;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.StorageRetentionConfig;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The versions that are readable at one instant, with lookup by number, pin, cursor, offset and
 * time.
 */
public final class RetainedVersions {
  /** The number of the empty history before the first version, which is always readable. */
  public static final long EMPTY = 0;

  private static final String LIST_VERSIONS_HINT = "`longview versions` lists those that are kept.";

  private final StorageRetentionConfig storageRetention;
  private final Instant now;
  private final List<VersionRef> cursors;
  private final List<VersionRef> pins;
  private final List<Version> retained = new ArrayList<>();
  private final List<Long> expiredNumbers = new ArrayList<>();

  public RetainedVersions(
      MetadataStore metadataStore, StorageRetentionConfig storageRetention, Instant now) {
    this.storageRetention = storageRetention;
    this.now = now;
    cursors = VersionRef.listAll(metadataStore, MetadataTypes.CURSOR);
    pins = VersionRef.listAll(metadataStore, MetadataTypes.PIN);
    List<Version> storedVersions = new ArrayList<>(metadataStore.getAll(MetadataTypes.VERSION));
    storedVersions.sort(Comparator.comparingLong(Version::number).reversed());
    Set<Long> deliveryVersions = DeliveryState.listBaseVersions(metadataStore);
    for (int rank = 0; rank < storedVersions.size(); rank++) {
      Version version = storedVersions.get(rank);
      boolean isRetainable =
          rank < storageRetention.retainedVersionCount()
              || !listCursorsAt(version).isEmpty()
              || !listPinsAt(version).isEmpty()
              || deliveryVersions.contains(version.number());
      if (rank == 0 || (isRetainable && now.isBefore(computeExpiryTime(version.createdAt())))) {
        retained.add(version);
      } else {
        expiredNumbers.add(version.number());
      }
    }
  }

  /**
   * Removes the expired versions from the metadata store, so that read models drop the rows that
   * only those versions contain. Called with the writer lock held whenever a version is committed.
   */
  public static void removeExpired(
      KafkaMetadataStore metadataStore, StorageRetentionConfig storageRetention, Instant now) {
    metadataStore.remove(
        MetadataTypes.VERSION,
        new RetainedVersions(metadataStore, storageRetention, now).expiredNumbers);
  }

  /** Returns the retained versions, newest first, so that a version's offset is its index. */
  public List<Version> listAll() {
    return Collections.unmodifiableList(retained);
  }

  public List<VersionRef> getCursors() {
    return cursors;
  }

  /**
   * Returns the version that the cursor {@code name} last acknowledged, or {@link #EMPTY} for a new
   * cursor.
   */
  public long getCursorVersion(String name) {
    return cursors.stream()
        .filter(cursor -> cursor.name().equals(name))
        .mapToLong(VersionRef::version)
        .findFirst()
        .orElse(EMPTY);
  }

  public List<String> listCursorsAt(Version version) {
    return listNamesAt(cursors, version);
  }

  public List<String> listPinsAt(Version version) {
    return listNamesAt(pins, version);
  }

  public boolean contains(long number) {
    return number == EMPTY || findVersion(number).isPresent();
  }

  /** The number of the current version; {@link #EMPTY} if there is none yet. */
  public long getCurrentNumber() {
    return retained.isEmpty() ? EMPTY : retained.getFirst().number();
  }

  /**
   * Returns the latest time at which a version created at {@code createdAt} expires, unless it is
   * still current.
   */
  public Instant computeExpiryTime(Instant createdAt) {
    return createdAt.plus(storageRetention.maxVersionAge());
  }

  /**
   * Parses {@code numberOrPin} as a version number, or else looks it up as a pin name. The version
   * may have expired.
   */
  public long resolveNumber(String numberOrPin) {
    if (numberOrPin.matches("\\d{1,18}")) {
      return Long.parseLong(numberOrPin);
    }
    return pins.stream()
        .filter(pin -> pin.name().equals(numberOrPin))
        .findFirst()
        .orElseThrow(() ->
            new InvalidInputException(
                "%s is neither a version's number nor a pin. %s"
                    .formatted(numberOrPin, LIST_VERSIONS_HINT)))
        .version();
  }

  /** Returns the retained version with this number or pin name. */
  public Version resolveVersion(String numberOrPin) {
    long number = resolveNumber(numberOrPin);
    return findVersion(number)
        .orElseThrow(() ->
            new DataUnavailableException(describeUnavailable(number) + " " + LIST_VERSIONS_HINT));
  }

  public Version getAtOffset(int offset) {
    if (offset < 0 || offset >= retained.size()) {
      throw new DataUnavailableException(
          "No kept version has offset " + offset + ". " + LIST_VERSIONS_HINT);
    }
    return retained.get(offset);
  }

  /** Returns the error message for a version {@code number} that is not retained. */
  public String describeUnavailable(long number) {
    return number > getCurrentNumber() || number == EMPTY
        ? "There is no version " + number + "."
        : "Version " + number + " has expired.";
  }

  /**
   * Returns the version that was current at {@code instant}. Times are compared to the millisecond.
   */
  public Version getAsOf(Instant instant) {
    long successorNumber = getCurrentNumber() + 1;
    for (Version version : retained) {
      Instant createdAt = getCreatedAtToMillis(version);
      if (!createdAt.isAfter(instant)) {
        // A pin can retain an old version while its successors expire, and one of those may have
        // been current at that instant.
        if (successorNumber == version.number() + 1 || createdAt.equals(instant)) {
          return version;
        }
        break;
      }
      successorNumber = version.number();
    }
    throw new DataUnavailableException(
        "No kept version is known to have been current then. " + LIST_VERSIONS_HINT);
  }

  /** Returns the creation time of {@code version} truncated to milliseconds, as it is displayed. */
  public static Instant getCreatedAtToMillis(Version version) {
    return version.createdAt().truncatedTo(ChronoUnit.MILLIS);
  }

  /**
   * Returns a warning for each cursor whose version has expired, or is in the last quarter of
   * {@code versions.max_age}.
   */
  public List<Notice> listCursorNotices(ZoneId zone) {
    List<Notice> notices = new ArrayList<>();
    for (VersionRef cursor : cursors) {
      Instant expiryTime = computeExpiryTime(cursor.versionCreatedAt());
      String messagePrefix =
          "Cursor %s is at version %d, which ".formatted(cursor.name(), cursor.version());
      if (!contains(cursor.version())) {
        notices.add(
            Notice.warning(messagePrefix + "has expired.", formatResyncAdvice(cursor.name())));
      } else if (!now.isBefore(expiryTime)) {
        notices.add(
            Notice.warning(
                messagePrefix + "expires as soon as there is a newer one.",
                "Raise versions.max_age before the next load, or its consumer must start over."));
      } else if (!now.isBefore(expiryTime.minus(storageRetention.maxVersionAge().dividedBy(4)))) {
        notices.add(
            Notice.warning(
                messagePrefix + "expires on " + LocalDate.ofInstant(expiryTime, zone) + ".",
                "Take its delta, and run `longview ack %s VERSION` with a newer version."
                    .formatted(cursor.name())));
      }
    }
    return notices;
  }

  /** Returns the instructions for a consumer whose cursor's version has expired. */
  public static String formatResyncAdvice(String cursorName) {
    return ("To resynchronise, replace the copy with `longview delta TABLE --since 0`, then run"
            + " `longview ack %s VERSION`.")
        .formatted(cursorName);
  }

  private Optional<Version> findVersion(long number) {
    return retained.stream().filter(version -> version.number() == number).findFirst();
  }

  private static List<String> listNamesAt(List<VersionRef> references, Version version) {
    return references.stream()
        .filter(reference -> reference.version() == version.number())
        .map(VersionRef::name)
        .toList();
  }
}
