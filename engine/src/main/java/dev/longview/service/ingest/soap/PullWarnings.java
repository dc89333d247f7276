package dev.longview.service.ingest.soap;

import dev.longview.common.Notice;
import dev.longview.config.Secrets;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.source.soap.SoapSettings;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.PullStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Reports the warnings of a successful pull, and stores them so that {@code status} repeats them.
 */
final class PullWarnings {
  private static final Duration SECRET_LIFETIME = Duration.ofDays(180);
  private static final Duration SECRET_WARNING_PERIOD = Duration.ofDays(30);
  private static final int SECRET_DIGEST_LENGTH = 8;

  private PullWarnings() {}

  /**
   * The caller must hold the writer lock.
   *
   * @param missingUnits the expected business units that returned no event
   * @param omittedProperties the unretrievable properties of each object type that has any
   * @param objectFailures the notices about the objects that could not be read
   */
  static void report(
      HistoryRuntime runtime,
      SoapSettings settings,
      Set<Long> missingUnits,
      Map<String, List<String>> omittedProperties,
      List<Notice> objectFailures) {
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    Instant now = runtime.getClock().instant();
    String secretDigest =
        Secrets.computeSha256(settings.clientSecret()).substring(0, SECRET_DIGEST_LENGTH);
    Optional<PullStatus> previous = metadataStore.get(MetadataTypes.PULL_STATUS, PullStatus.ID);
    Instant firstUsedAt =
        previous
            .filter(status -> status.secretDigest().equals(secretDigest))
            .map(PullStatus::secretFirstUsedAt)
            .orElse(now);

    List<Notice> warnings = new ArrayList<>();
    if (!missingUnits.isEmpty()) {
      warnings.add(describeMissingUnits(missingUnits));
    }
    warnings.addAll(objectFailures);
    omittedProperties.forEach((type, properties) ->
        warnings.add(
            Notice.note(
                "Marketing Cloud describes %s of %s as not retrievable, so the pull did not request %s."
                    .formatted(
                        String.join(", ", properties),
                        type,
                        properties.size() == 1 ? "it" : "them"))));
    Instant expiresBy = firstUsedAt.plus(SECRET_LIFETIME);
    if (now.isBefore(expiresBy) && now.plus(SECRET_WARNING_PERIOD).isAfter(expiresBy)) {
      warnings.add(
          Notice.warning(
              "The client secret expires on %s at the latest, 180 days after its first use."
                  .formatted(LocalDate.ofInstant(expiresBy, runtime.getSettings().zone())),
              "In Setup > Installed Packages, generate a staged secret, set sources.soap.client_secret to it, and activate it."));
    }

    warnings.forEach(runtime::reportNotice);
    PullStatus status = new PullStatus(warnings, secretDigest, firstUsedAt);
    if (previous.filter(status::equals).isEmpty()) {
      metadataStore.put(MetadataTypes.PULL_STATUS, PullStatus.ID, status);
    }
  }

  private static Notice describeMissingUnits(Set<Long> units) {
    return Notice.warning(
        "The API returned no events for business %s %s, although some were expected. The pull does not cover %s."
            .formatted(
                units.size() == 1 ? "unit" : "units",
                units.stream().sorted().map(String::valueOf).collect(Collectors.joining(", ")),
                units.size() == 1 ? "that unit" : "those units"),
        "Enable the package for each unit on its Access tab, and list all units in sources.soap.business_units; the next pull then reads the missed days."
            + " If a unit has stopped sending, record that with `longview coverage accept`.");
  }
}
