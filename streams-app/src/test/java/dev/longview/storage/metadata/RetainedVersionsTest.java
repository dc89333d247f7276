package dev.longview.storage.metadata;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.json.Json;
import dev.longview.config.SettingsFile;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class RetainedVersionsTest {
  private static final Instant START = Instant.parse("2026-04-01T12:00:00Z");

  private final Map<String, Map<String, String>> entries = new HashMap<>();

  @Test
  void retainsTenVersionsWithDailyLoads() {
    addVersions(30, Duration.ofDays(1));
    assertThat(listVersionNumbers(plusDays(29)))
        .containsExactly(30L, 29L, 28L, 27L, 26L, 25L, 24L, 23L, 22L, 21L);
  }

  @Test
  void retainsSevenVersionsWithLoadsEveryOtherDay() {
    addVersions(15, Duration.ofDays(2));
    assertThat(listVersionNumbers(plusDays(28))).containsExactly(15L, 14L, 13L, 12L, 11L, 10L, 9L);
  }

  @Test
  void retainsCurrentVersionBeyondMaxAge() {
    addVersions(3, Duration.ofDays(1));
    assertThat(listVersionNumbers(plusDays(400))).containsExactly(3L);
  }

  @Test
  void exemptsReferencedVersionFromCountLimitButNotFromMaxAge() {
    addVersions(30, Duration.ofHours(1));
    addVersionRef(MetadataTypes.CURSOR, "crm", 2);
    addVersionRef(MetadataTypes.PIN, "audit", 5);

    assertThat(listVersionNumbers(plusDays(2))).hasSize(12).endsWith(21L, 5L, 2L);
    assertThat(getRetainedVersions(plusDays(2)).resolveVersion("audit").number()).isEqualTo(5);
    assertThat(listVersionNumbers(plusDays(14).plus(Duration.ofHours(2)))).hasSize(11).endsWith(5L);
    assertThatThrownBy(() -> getRetainedVersions(plusDays(15)).resolveVersion("audit"))
        .isInstanceOf(DataUnavailableException.class)
        .hasMessageContaining("Version 5 has expired");
  }

  @Test
  void resolvesAsOfToCorrectVersionOrFails() {
    addVersions(30, Duration.ofHours(1));
    addVersionRef(MetadataTypes.PIN, "audit", 5);
    RetainedVersions retainedVersions = getRetainedVersions(plusDays(2));

    assertThat(retainedVersions.getAsOf(plusHours(24)).number()).isEqualTo(25);
    assertThat(retainedVersions.getAsOf(plusHours(24).minusMillis(1)).number()).isEqualTo(24);
    assertThat(retainedVersions.getAsOf(plusDays(2)).number()).isEqualTo(30);
    assertThat(retainedVersions.getAsOf(plusHours(4)).number()).isEqualTo(5);
    for (Instant unresolvableTime : List.of(plusHours(10), plusHours(-1))) {
      assertThatThrownBy(() -> retainedVersions.getAsOf(unresolvableTime))
          .isInstanceOf(DataUnavailableException.class);
    }
  }

  @Test
  void warnsBeforeAndAfterCursorVersionExpires() {
    addVersions(1, Duration.ofHours(1));
    addVersionRef(MetadataTypes.CURSOR, "crm", 1);
    assertThat(getCursorWarnings(plusDays(10))).isEmpty();
    assertThat(getCursorWarnings(plusDays(11))).contains("crm", "expires on 2026-04-15");
    assertThat(getCursorWarnings(plusDays(15))).contains("as soon as there is a newer one");
    addVersions(2, Duration.ofHours(1));
    assertThat(getCursorWarnings(plusDays(15))).contains("has expired", "--since 0");
  }

  private String getCursorWarnings(Instant now) {
    return getRetainedVersions(now).listCursorNotices(ZoneOffset.UTC).stream()
        .map(notice -> notice.text() + notice.remedy())
        .collect(Collectors.joining());
  }

  private void addVersions(int versionCount, Duration interval) {
    for (int number = 1; number <= versionCount; number++) {
      putEntry(
          MetadataTypes.VERSION,
          number,
          new Version(number, START.plus(interval.multipliedBy(number - 1)), number));
    }
  }

  private void addVersionRef(MetadataType<VersionRef> type, String name, int version) {
    putEntry(type, name, new VersionRef(name, version, plusHours(version - 1), START));
  }

  private <T> void putEntry(MetadataType<T> type, Object id, T entry) {
    entries
        .computeIfAbsent(type.name(), k -> new HashMap<>())
        .put(id.toString(), Json.write(entry));
  }

  private RetainedVersions getRetainedVersions(Instant now) {
    MetadataStore metadataStore = kind -> entries.getOrDefault(kind, Map.of());
    return new RetainedVersions(
        metadataStore, SettingsFile.createDefaults().storageRetention(), now);
  }

  private List<Long> listVersionNumbers(Instant now) {
    return getRetainedVersions(now).listAll().stream().map(Version::number).toList();
  }

  private static Instant plusDays(int days) {
    return START.plus(Duration.ofDays(days));
  }

  private static Instant plusHours(int hours) {
    return START.plus(Duration.ofHours(hours));
  }
}
