package dev.longview.demo;

import static dev.longview.common.text.TextWrapper.format;
import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.LongviewException;
import dev.longview.config.Settings;
import dev.longview.readmodel.Rows;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.server.presenter.ExitStatus;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.coverage.CoverageReader;
import dev.longview.service.query.InactiveSegment;
import dev.longview.service.query.InactiveSegmentQuery;
import dev.longview.service.query.InactiveSegmentRequest;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.WriteOperation;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/**
 * The demo's steps. Every printed number is read from the history, or counted from the generated
 * events.
 */
final class DemoScenario {
  static final int MEMBER_COUNT = 2_500;
  static final long SEED = 12;

  private final HistoryRuntime runtime;
  private final Path directory;
  private final DemoConsole console;
  private final Timeline timeline;
  private final DemoDataset dataset;

  /**
   * The row counts that appending each file would produce. A data view copy filters on IsUnique, so
   * repeat opens are excluded.
   */
  private final Map<Event.Type, Long> appendedRowCounts = new EnumMap<>(Event.Type.class);

  DemoScenario(HistoryRuntime runtime, Path directory, DemoConsole console) {
    this.runtime = runtime;
    this.directory = directory;
    this.console = console;
    timeline =
        new Timeline(LocalDate.ofInstant(runtime.getClock().instant(), Settings.DEFAULT_ZONE));
    dataset = new DemoDataset(timeline, MEMBER_COUNT, SEED);
  }

  void run() throws IOException {
    console.printHeading("Who has been inactive for twelve months?");
    console.printParagraph(
        format(
            """
            A made-up health insurer wants to win back those of its %,d members who have neither
            opened nor clicked for a year. Marketing Cloud's data views remember six months. This
            demo writes the insurer's extracts in Marketing Cloud's own forms, and runs real commands
            on them, with a real Kafka broker inside this process.
            """,
            dataset.getMembers().size()));
    loadEachEventOnce();
    long sixMonthInactiveCount = queryIncompleteHistory();
    long inactiveCountWithGap = loadArchiveWithGap();
    backfillGap();
    Set<String> inactiveKeys = queryAndVerifyResult(sixMonthInactiveCount, inactiveCountWithGap);
    new DemoDelivery(directory, console, timeline, dataset).run(inactiveKeys);
  }

  private void loadEachEventOnce() throws IOException {
    console.printHeading("1. Each event, exactly once");
    console.printParagraph(
        "First, all that the data views hold. An email that is opened again is a repeat.");
    List<Event> recent = listEvents(timeline.getDataViewDays());
    Path dataViewDirectory =
        DemoExtractWriter.writeDataViewFiles(directory.resolve("data-views"), recent);
    DemoExtractWriter.writeSubscribers(dataViewDirectory, dataset);
    DemoExtractWriter.writeJobs(dataViewDirectory, dataset);
    runLoad("data-views", recent);

    console.printParagraph(
        "A nightly copy follows. After an incident, someone runs it again by hand.");
    Instant lastHalfHour = timeline.toInstant(timeline.getRerunDay(), 23, 30);
    Map<Boolean, List<Event>> eventsByLateness =
        listEvents(new Days(timeline.getRerunDay(), timeline.getRerunDay())).stream()
            .collect(Collectors.partitioningBy(event -> !event.at().isBefore(lastHalfHour)));
    List<Event> onTime = requireNonNull(eventsByLateness.get(false));
    DemoExtractWriter.writeDataViewFiles(directory.resolve("night-1"), onTime);
    runLoad("night-1", onTime);
    runLoad("night-1 --range all", onTime);

    console.printParagraph(
        format(
            """
            %,d events from just before midnight reached the data views too late for that copy. The
            next night's goes back 24 hours to catch them, which is safe when repeats do no harm.
            """,
            requireNonNull(eventsByLateness.get(true)).size()));
    List<Event> overlapping = listEvents(new Days(timeline.getRerunDay(), timeline.getYesterday()));
    DemoExtractWriter.writeDataViewFiles(directory.resolve("night-2"), overlapping);
    runLoad("night-2", overlapping);
  }

  private long queryIncompleteHistory() {
    console.printHeading("2. Six months can't answer a twelve-month question");
    console.printOutput(console.runCommand(ExitStatus.DATA_UNAVAILABLE, "inactive"));
    InactiveSegment segment = queryInactiveAllowingGaps();
    console.printParagraph(
        format(
            """
            A query on the data views gives no such warning. It finds %,d inactive members, %.0f%% of
            the base, because anyone last active eight months ago looks inactive.
            """,
            segment.inactiveCount(), 100 * segment.computeInactiveFraction()));
    return segment.inactiveCount();
  }

  private long loadArchiveWithGap() throws IOException {
    console.printHeading("3. A pause that nobody noticed");
    console.printParagraph("Luckily, the team has been copying the data views into an archive.");
    List<Event> archived =
        listEvents(timeline.getArchiveDays()).stream()
            .filter(e -> !timeline.getOutageDays().contains(e.getDay()))
            .toList();
    DemoExtractWriter.writeDataViewFiles(directory.resolve("archive"), archived);
    runLoad("archive", archived);
    console.printOutput(console.runCommand(ExitStatus.OK, "coverage opens"));
    console.printOutput(console.runCommand(ExitStatus.DATA_UNAVAILABLE, "inactive"));
    console.printParagraph(
        """
        The copy had been suspended, and nothing in the files says so. Longview knows that a table
        this busy is never silent for so long. `longview status` reports it too, in time for repair.
        """);
    return queryInactiveAllowingGaps().inactiveCount();
  }

  private void backfillGap() throws IOException {
    console.printHeading("4. The repair");
    console.printParagraph(
        "A Tracking Extract reaches back two years. It can overlap the history freely.");
    Days gap =
        readWithCoverage(
            (snapshot, coverage) -> coverage.listGaps(Event.Type.OPEN.table).getFirst().days());
    List<Event> extracted = listEvents(new Days(gap.from().minusDays(7), gap.to().plusDays(7)));
    DemoExtractWriter.writeTrackingExtract(directory.resolve("tracking.zip"), extracted);
    runLoad("tracking.zip --zone UTC", extracted);
    console.printOutput(console.runCommand(ExitStatus.OK, "status"));
  }

  /** Returns the keys of the members who were generated inactive. */
  private Set<String> queryAndVerifyResult(long sixMonthInactiveCount, long inactiveCountWithGap) {
    console.printHeading("5. The right answer");
    console.printOutput(console.runCommand(ExitStatus.OK, "inactive --out win-back.csv"));
    Set<String> actualKeys =
        readWithCoverage((snapshot, coverage) -> {
          InactiveSegmentQuery.computeSegment(
              snapshot, coverage, InactiveSegmentRequest.createDefault(false));
          return Set.copyOf(
              snapshot.queryList(InactiveSegment.MEMBERS_QUERY, row -> row.getString(1)));
        });
    LocalDate from =
        InactiveSegmentRequest.createDefault(false).computeWindow(timeline.today()).from();
    Set<String> expectedKeys = dataset.findInactiveKeys(timeline.toInstant(from, 0, 0));
    Map<Event.Type, Long> expectedRowCounts = countRows(dataset.getEvents());
    Map<Event.Type, Long> actualRowCounts = new EnumMap<>(Event.Type.class);
    for (Event.Type type : expectedRowCounts.keySet()) {
      actualRowCounts.put(
          type,
          runtime.getReadModel().read(s -> s.queryLong("SELECT count(*) FROM " + type.table)));
    }
    console.printParagraph("The same files, appended to plain tables and loaded into Longview:");
    console.printTable(
        Rows.from(expectedRowCounts.keySet())
            .addColumn("table", type -> type.table)
            .addColumn("plain append", appendedRowCounts::get)
            .addColumn("Longview", actualRowCounts::get)
            .addColumn("really happened", expectedRowCounts::get));
    if (!actualRowCounts.equals(expectedRowCounts) || !actualKeys.equals(expectedKeys)) {
      throw new LongviewException("The history differs from what was generated. Please report it.");
    }
    console.printParagraph(
        format(
            """
            The %,d members in win-back.csv are exactly those who were generated inactive. On six
            months of data, %,d active members would have been told "we miss you". With the archive
            but its pause unrepaired, %,d still would.
            """,
            actualKeys.size(),
            sixMonthInactiveCount - actualKeys.size(),
            inactiveCountWithGap - actualKeys.size()));
    return expectedKeys;
  }

  private void runLoad(String arguments, List<Event> events) {
    console.runCommand(ExitStatus.OK, "load " + arguments);
    List<WriteOperation> loads = WriteOperation.listAll(runtime.getReadModel().getMetadataStore());
    Counts counts = loads.getLast().sumCounts();
    console.printOutput(
        format(
            "%,d rows read: %,d new, %,d repeats",
            counts.countRowsRead(), counts.inserted(), counts.duplicate() + counts.updated()));
    countRows(events)
        .forEach((type, rowCount) -> appendedRowCounts.merge(type, rowCount, Long::sum));
  }

  private InactiveSegment queryInactiveAllowingGaps() {
    return readWithCoverage((snapshot, coverage) ->
        InactiveSegmentQuery.computeSegment(
            snapshot, coverage, InactiveSegmentRequest.createDefault(true)));
  }

  private <T> T readWithCoverage(BiFunction<Snapshot, Coverage, T> query) {
    Instant now = runtime.getClock().instant();
    return runtime
        .getReadModel()
        .read(snapshot -> query.apply(snapshot, CoverageReader.read(snapshot, now)));
  }

  private List<Event> listEvents(Days days) {
    return dataset.getEvents().stream().filter(event -> days.contains(event.getDay())).toList();
  }

  private static Map<Event.Type, Long> countRows(List<Event> events) {
    return events.stream()
        .filter(Event::isDistinct)
        .collect(Collectors.groupingBy(Event::type, TreeMap::new, Collectors.counting()));
  }
}
