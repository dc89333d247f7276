package dev.longview.demo;

import static dev.longview.common.text.TextWrapper.format;

import dev.longview.common.errors.LongviewException;
import dev.longview.server.presenter.ExitStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The demo's last steps, which check the delivered files against the generated members. */
final class DemoDelivery {
  /** The demo's configuration. Its path is relative to the parent of the extracts directory. */
  static final String CONFIGURATION =
      """
      tables:
        winback:
          segment: {inactive: 12 months, mailable: true}
      destinations:
        winback_audience: {tables: [winback], directory: {path: audience}}
      """;

  private static final int OPEN_COUNT = 12;
  private static final int UNSUBSCRIBE_COUNT = 3;

  private final Path extractsDirectory;
  private final DemoConsole console;
  private final Timeline timeline;
  private final DemoDataset dataset;

  DemoDelivery(
      Path extractsDirectory, DemoConsole console, Timeline timeline, DemoDataset dataset) {
    this.extractsDirectory = extractsDirectory;
    this.console = console;
    this.timeline = timeline;
    this.dataset = dataset;
  }

  /** Delivers the mailable members of {@code inactiveKeys}, and then the changes to them. */
  void run(Set<String> inactiveKeys) throws IOException {
    Set<String> audienceKeys = new HashSet<>(inactiveKeys);
    dataset
        .findUnsubscribedMembers()
        .forEach(member -> audienceKeys.remove(member.getSubscriberKey()));
    deliverAudience(audienceKeys);
    deliverChanges(audienceKeys);
  }

  private void deliverAudience(Set<String> audienceKeys) throws IOException {
    console.printHeading("6. The audience, delivered");
    console.printParagraph(
        """
        The segment is saved in longview.yaml, without those who can't be mailed. Here it goes to a
        directory; with `data_extension: {key: Winback}` it would go to Marketing Cloud.
        """);
    console.printOutput("\n" + CONFIGURATION);
    String fileName = refreshAndDeliver("insert", audienceKeys);
    console.printParagraph(
        format(
            "%s has exactly the %,d inactive members who can be mailed.",
            fileName, audienceKeys.size()));
  }

  private void deliverChanges(Set<String> audienceKeys) throws IOException {
    console.printHeading("7. From now on, only the changes");
    List<Event> lateEvents = generateLateEvents(audienceKeys);
    console.printParagraph(
        format(
            "More of last night's events arrive: %d of these members opened an email, and %d unsubscribed.",
            OPEN_COUNT, UNSUBSCRIBE_COUNT));
    DemoExtractWriter.writeDataViewFiles(extractsDirectory.resolve("night-3"), lateEvents);
    console.runCommand(ExitStatus.OK, "load night-3");
    Set<String> leaverKeys =
        lateEvents.stream()
            .map(event -> event.member().getSubscriberKey())
            .collect(Collectors.toSet());
    String fileName = refreshAndDeliver("delete", leaverKeys);
    console.printParagraph(
        format(
            "%s deletes exactly those %d members. The other %,d were not sent again.",
            fileName, leaverKeys.size(), audienceKeys.size() - leaverKeys.size()));
  }

  /**
   * Generates one response each for some members of the audience, to the last email that they were
   * sent.
   */
  private List<Event> generateLateEvents(Set<String> audienceKeys) {
    Map<Member, Event> lastSends = new LinkedHashMap<>();
    dataset.getEvents().stream()
        .filter(event ->
            event.type() == Event.Type.SENT
                && audienceKeys.contains(event.member().getSubscriberKey()))
        .forEach(sent -> lastSends.put(sent.member(), sent));
    List<Event> events = new ArrayList<>();
    for (Event sent : List.copyOf(lastSends.values()).subList(0, OPEN_COUNT + UNSUBSCRIBE_COUNT)) {
      Event.Type type = events.size() < OPEN_COUNT ? Event.Type.OPEN : Event.Type.UNSUBSCRIBE;
      events.add(
          new Event(
              type,
              sent.mailing(),
              sent.member(),
              timeline.toInstant(timeline.getYesterday(), 23, 40 + events.size()),
              true,
              ""));
    }
    return events;
  }

  /**
   * Returns the name of the delivered file, which must have {@code change} for each of {@code
   * expectedKeys}, and no other row.
   */
  private String refreshAndDeliver(String change, Set<String> expectedKeys) throws IOException {
    console.runCommand(ExitStatus.OK, "refresh");
    console.printOutput(console.runCommand(ExitStatus.OK, "deliver"));
    Path file;
    try (Stream<Path> files = Files.list(extractsDirectory.resolveSibling("audience"))) {
      file =
          files
              .filter(path -> path.toString().endsWith(".csv"))
              .max(Comparator.naturalOrder())
              .orElseThrow();
    }
    List<List<String>> rows =
        Files.readAllLines(file).stream().map(line -> List.of(line.split(",", -1))).toList();
    int keyIndex = rows.getFirst().indexOf("SubscriberKey");
    List<String> actualChanges =
        rows.stream()
            .skip(1)
            .map(row -> row.getFirst() + " " + row.get(keyIndex))
            .sorted()
            .toList();
    if (!actualChanges.equals(
        expectedKeys.stream().map(key -> change + " " + key).sorted().toList())) {
      throw new LongviewException(
          "The delivered file differs from what was generated. Please report it.");
    }
    return "audience/" + file.getFileName();
  }
}
