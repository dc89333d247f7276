package dev.longview.service.ingest.soap;

import static java.nio.charset.StandardCharsets.UTF_16;

import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * Settings for {@link FakeMarketingCloud}, and the files that Marketing Cloud would export for its
 * events.
 */
public final class AccountFixtures {
  private static final DateTimeFormatter DATE_FORMAT =
      DateTimeFormatter.ofPattern("M/d/yyyy h:mm:ss a", Locale.US);
  private static final Map<String, String> FILE_NAMES_BY_OBJECT_TYPE =
      Map.of(
          "SentEvent", "Sent",
          "OpenEvent", "Opens",
          "ClickEvent", "Clicks",
          "BounceEvent", "Bounces",
          "UnsubEvent", "Unsubs");

  private AccountFixtures() {}

  /**
   * Returns YAML that ends inside {@code sources.soap}, so that more settings of that section can
   * be appended.
   */
  public static String formatSettings(URI url) {
    return """
    sources:
      soap:
        auth_url: %s
        client_id: %s
        client_secret: %s
    """
        .formatted(url, FakeMarketingCloud.CLIENT_ID, FakeMarketingCloud.CLIENT_SECRET);
  }

  static Path writeDataViewCopies(List<FakeEvent> events, Path directory) throws IOException {
    Files.createDirectories(directory);
    for (Map.Entry<String, String> file : FILE_NAMES_BY_OBJECT_TYPE.entrySet()) {
      String header = "AccountID,JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate";
      String text = formatCsv(header, events, file.getKey(), ZoneOffset.ofHours(-6), "");
      Files.writeString(directory.resolve(file.getValue() + "_copy.csv"), text);
    }
    return directory;
  }

  /** Writes {@code events} as a tracking extract, with dates in UTC. */
  static Path writeTrackingExtract(List<FakeEvent> events, Path zip) throws IOException {
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(zip))) {
      for (Map.Entry<String, String> file : FILE_NAMES_BY_OBJECT_TYPE.entrySet()) {
        String header =
            "ClientID,SendID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate,EventType";
        String type = "," + file.getKey().replace("Event", "").replace("Unsub", "Unsubscribe");
        out.putNextEntry(new ZipEntry(file.getValue() + ".csv"));
        out.write(formatCsv(header, events, file.getKey(), ZoneOffset.UTC, type).getBytes(UTF_16));
      }
    }
    return zip;
  }

  private static String formatCsv(
      String header, List<FakeEvent> events, String objectType, ZoneId zone, String suffix) {
    String detail = Map.of("ClickEvent", "URL", "BounceEvent", "BounceCategory").get(objectType);
    StringJoiner lines =
        new StringJoiner("\r\n").add(header + (detail == null ? "" : "," + detail));
    for (FakeEvent event : events) {
      if (event.objectType().equals(objectType)) {
        lines.add(
            "%d,%d,%d,%d,%d,%s,%s%s%s"
                .formatted(
                    event.businessUnit(),
                    event.jobId(),
                    event.listId(),
                    event.batchId(),
                    event.subscriberId(),
                    Objects.requireNonNullElse(event.subscriberKey(), ""),
                    DATE_FORMAT.format(event.date().atZone(zone)),
                    suffix,
                    detail == null ? "" : "," + event.details().get(detail)));
      }
    }
    return lines.toString();
  }
}
