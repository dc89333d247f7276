package dev.longview.demo;

import static java.nio.charset.StandardCharsets.UTF_16LE;

import dev.longview.config.Settings;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * Writes a {@link DemoDataset} in Marketing Cloud's formats: UTF-16 with a byte-order mark, and US
 * dates with no zone. No generated value contains a comma, so none is quoted.
 */
final class DemoExtractWriter {
  /** A Tracking Extract's time zone is an export option that its files don't record. */
  static final ZoneId TRACKING_ZONE = ZoneOffset.UTC;

  private static final DateTimeFormatter DATE_FORMAT =
      DateTimeFormatter.ofPattern("M/d/yyyy h:mm:ss a", Locale.US);

  private record Field<T>(String name, Function<T, Object> value) {}

  private static final Field<Event> LIST_ID = new Field<>("ListID", e -> Mailing.LIST_ID);
  private static final Field<Event> BATCH_ID = new Field<>("BatchID", e -> e.mailing().batchId());
  private static final Field<Event> SUBSCRIBER_ID =
      new Field<>("SubscriberID", e -> e.member().id());
  private static final Field<Event> SUBSCRIBER_KEY =
      new Field<>("SubscriberKey", e -> e.member().getSubscriberKey());
  private static final Field<Event> IS_UNIQUE =
      new Field<>("IsUnique", e -> e.isFirst() ? "True" : "False");
  private static final Field<Event> URL = new Field<>("URL", Event::getUrl);
  private static final Field<Event> BOUNCE_CATEGORY =
      new Field<>("BounceCategory", e -> "Soft bounce");
  private static final Field<Event> SMTP_CODE = new Field<>("SMTPCode", e -> 452);

  private DemoExtractWriter() {}

  /**
   * Writes one data view file for each event type in {@code events}, named after the last event's
   * day.
   */
  static Path writeDataViewFiles(Path directory, List<Event> events) throws IOException {
    Files.createDirectories(directory);
    String day = DateTimeFormatter.BASIC_ISO_DATE.format(events.getLast().getDay());
    for (Map.Entry<Event.Type, List<Event>> view : groupByType(events).entrySet()) {
      Path file = directory.resolve(view.getKey().dataViewFile + "_" + day + ".csv");
      writeCsv(file, listDataViewFields(view.getKey()), view.getValue());
    }
    return directory;
  }

  static Path writeTrackingExtract(Path zip, List<Event> events) throws IOException {
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(zip))) {
      for (Map.Entry<Event.Type, List<Event>> file : groupByType(events).entrySet()) {
        out.putNextEntry(new ZipEntry(file.getKey().extractFile + ".csv"));
        writeCsv(out, listTrackingFields(file.getKey()), file.getValue());
      }
    }
    return zip;
  }

  static void writeSubscribers(Path directory, DemoDataset dataset) throws IOException {
    Set<Member> unsubscribed = dataset.findUnsubscribedMembers();
    List<Field<Member>> fields =
        List.of(
            new Field<>("SubscriberID", Member::id),
            new Field<>("SubscriberKey", Member::getSubscriberKey),
            new Field<>("EmailAddress", Member::getEmailAddress),
            new Field<>("Domain", Member::getDomain),
            new Field<>(
                "Status", member -> unsubscribed.contains(member) ? "unsubscribed" : "active"),
            new Field<>(
                "DateJoined", member -> formatDate(member.joinedAt(), Settings.DEFAULT_ZONE)));
    writeCsv(directory.resolve("Subscribers.csv"), fields, dataset.getMembers());
  }

  static void writeJobs(Path directory, DemoDataset dataset) throws IOException {
    Map<Long, Mailing> jobs = new TreeMap<>();
    dataset.getMailings().forEach(mailing -> jobs.putIfAbsent(mailing.jobId(), mailing));
    List<Field<Mailing>> fields =
        List.of(
            new Field<>("JobID", Mailing::jobId),
            new Field<>("AccountID", mailing -> Mailing.ACCOUNT_ID),
            new Field<>("EmailName", Mailing::name),
            new Field<>("EmailSubject", Mailing::subject),
            new Field<>("FromEmail", mailing -> "members@example.com"),
            new Field<>(
                "SchedTime", mailing -> formatDate(mailing.sentAt(), Settings.DEFAULT_ZONE)));
    writeCsv(directory.resolve("Jobs.csv"), fields, jobs.values());
  }

  private static List<Field<Event>> listDataViewFields(Event.Type type) {
    List<Field<Event>> commonFields =
        List.of(
            new Field<>("AccountID", e -> Mailing.ACCOUNT_ID),
            new Field<>("JobID", e -> e.mailing().jobId()),
            LIST_ID,
            BATCH_ID,
            SUBSCRIBER_ID,
            SUBSCRIBER_KEY,
            new Field<>("EventDate", e -> formatDate(e.at(), Settings.DEFAULT_ZONE)),
            new Field<>("Domain", e -> e.member().getDomain()));
    List<Field<Event>> typeFields =
        switch (type) {
          case SENT -> List.of();
          case OPEN, UNSUBSCRIBE, COMPLAINT -> List.of(IS_UNIQUE);
          case CLICK -> List.of(URL, new Field<>("LinkName", Event::link), IS_UNIQUE);
          case BOUNCE -> List.of(IS_UNIQUE, BOUNCE_CATEGORY, SMTP_CODE);
        };
    return Stream.of(commonFields, typeFields).flatMap(List::stream).toList();
  }

  private static List<Field<Event>> listTrackingFields(Event.Type type) {
    List<Field<Event>> commonFields =
        List.of(
            new Field<>("ClientID", e -> Mailing.ACCOUNT_ID),
            new Field<>("SendID", e -> e.mailing().jobId()),
            SUBSCRIBER_KEY,
            new Field<>("EmailAddress", e -> e.member().getEmailAddress()),
            SUBSCRIBER_ID,
            LIST_ID,
            new Field<>("EventDate", e -> formatDate(e.at(), TRACKING_ZONE)),
            new Field<>("EventType", e -> type.eventType));
    List<Field<Event>> typeFields =
        switch (type) {
          case SENT, OPEN, UNSUBSCRIBE, COMPLAINT -> List.of();
          case CLICK -> List.of(URL, new Field<>("Alias", Event::link));
          case BOUNCE -> List.of(BOUNCE_CATEGORY, SMTP_CODE);
        };
    return Stream.of(commonFields, typeFields, List.of(BATCH_ID)).flatMap(List::stream).toList();
  }

  private static Map<Event.Type, List<Event>> groupByType(List<Event> events) {
    return events.stream()
        .collect(Collectors.groupingBy(Event::type, TreeMap::new, Collectors.toList()));
  }

  private static String formatDate(Instant instant, ZoneId zone) {
    return DATE_FORMAT.format(LocalDateTime.ofInstant(instant, zone));
  }

  private static <T> void writeCsv(Path file, List<Field<T>> fields, Collection<T> rows)
      throws IOException {
    try (OutputStream out = Files.newOutputStream(file)) {
      writeCsv(out, fields, rows);
    }
  }

  private static <T> void writeCsv(OutputStream stream, List<Field<T>> fields, Collection<T> rows)
      throws IOException {
    Writer out = new BufferedWriter(new OutputStreamWriter(stream, UTF_16LE));
    out.write(fields.stream().map(Field::name).collect(Collectors.joining(",", "\uFEFF", "\r\n")));
    for (T row : rows) {
      for (int index = 0; index < fields.size(); index++) {
        out.write(fields.get(index).value().apply(row).toString());
        out.write(index + 1 < fields.size() ? "," : "\r\n");
      }
    }
    out.flush();
  }
}
