package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.schema.parse.CellParser;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.RowSink;
import dev.longview.source.file.format.Cells;
import dev.longview.source.file.format.Records;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Parses one {@link FileSection} once: each record becomes rows or a rejection, or is skipped. */
final class FileParser {
  /**
   * A file that starts with this many invalid rows and no valid row is rejected without reading
   * further.
   */
  private static final int MAX_LEADING_REJECTED_ROWS = 100_000;

  private static final int MAX_SKIPPED_TYPES = 20;
  private static final int PROGRESS_MASK = (1 << 16) - 1;
  private static final int BOUNCE_CATEGORY_INDEX = BuiltInTables.BOUNCES.indexOf("BounceCategory");

  private final String fileName;
  private final Records records;
  private final RecordRouter router;
  private final ReadContext context;
  private final DateOrderDetector dateOrderDetector;
  private final DecimalMarkDetector decimalMarkDetector;
  private final @Nullable ReportLineDetector reportLineDetector;
  private final RowSink sink;
  private final int zoneColumnIndex;
  private final boolean lacksZone;
  private final Map<String, Long> skippedCountsByType = new LinkedHashMap<>();
  private ZoneId zone;
  private CellParser parser;

  /** The number of records, without skipped ones, totals and footers. */
  private long recordCount;

  private long rejectedCount;
  private String firstRejection = "";
  private @Nullable String firstRejectedValue;

  FileParser(
      FileSection section,
      Records records,
      RecordRouter router,
      ReadContext context,
      DateOrderDetector dateOrderDetector,
      RowSink sink) {
    this.records = records;
    this.router = router;
    this.context = context;
    this.dateOrderDetector = dateOrderDetector;
    this.sink = sink;
    fileName = section.file().name();
    zone = context.getZone();
    decimalMarkDetector = new DecimalMarkDetector(section, context);
    parser = CellParser.createForFile(zone, dateOrderDetector, decimalMarkDetector::findMark);
    Header header = router.getHeader();
    zoneColumnIndex = header.isRejectsFile() ? header.getNames().indexOf(RejectsFile.ZONE) : -1;
    reportLineDetector =
        records.isReportFormat() && !header.isRejectsFile() ? new ReportLineDetector() : null;
    lacksZone = header.isTrackingExtract() && !context.hasExplicitZone();
  }

  /**
   * Parses the file to its end.
   *
   * @param progressCallback called once every 65,536 records
   */
  FileReport run(Runnable progressCallback) throws IOException {
    Cells cells = records.getCells();
    for (int count = 1; records.next(); count++) {
      processRecord(cells);
      if ((count & PROGRESS_MASK) == 0) {
        progressCallback.run();
      }
      if (rejectedCount == MAX_LEADING_REJECTED_ROWS && recordCount == MAX_LEADING_REJECTED_ROWS) {
        throw createTooManyRejectionsException();
      }
    }
    if (2 * rejectedCount > recordCount) {
      throw createTooManyRejectionsException();
    }
    if (recordCount == 0 && !skippedCountsByType.isEmpty()) {
      throw new NoRowsException(
              NoRowsException.Category.UNRELATED,
              "holds events that no table stores",
              "Its EventType is %s, not %s. To load it, pass --map VALUE=TABLE."
                  .formatted(
                      String.join(", ", skippedCountsByType.keySet()), EventTypes.ACCEPTED_VALUES))
          .withOption(Option.MAP, List.copyOf(skippedCountsByType.keySet()));
    }
    dateOrderDetector.checkAssumedOrder();
    return createReport();
  }

  private FileReport createReport() {
    RowMappers mappers = router.getMappers();
    mappers.listAll().forEach(RowMapper::checkTableEvidence);
    List<String> ignoredColumns = mappers.listIgnoredColumns();
    return new FileReport(
        mappers.listAll().stream()
            .map(mapper ->
                mapper.createReport(
                    records, ignoredColumns, context.getZone(), dateOrderDetector.describeOrder()))
            .toList(),
        skippedCountsByType.entrySet().stream()
            .map(skipped ->
                new FileReport.SkippedFile(
                    fileName,
                    "has the EventType " + skipped.getKey() + ", which is not stored",
                    skipped.getValue()))
            .toList());
  }

  private void processRecord(Cells cells) {
    String nonDataReason = reportLineDetector == null ? null : reportLineDetector.findReason(cells);
    if (nonDataReason != null) {
      RowMapper mapper = router.getFallbackMapper();
      boolean hasColumns = cells.getParseError() == null && !mapper.getTable().isEventTable();
      sendRejection(
          mapper, cells, nonDataReason, hasColumns ? extractFields(mapper, cells) : Map.of());
      return;
    }
    RecordRouter.Route route;
    try {
      if (cells.getParseError() != null) {
        throw new InvalidRowException(cells.getParseError());
      }
      route = router.selectRoute(cells);
      if (zoneColumnIndex >= 0) {
        setZone(RejectsFile.unescapeFormula(cells.get(zoneColumnIndex)));
      }
    } catch (InvalidRowException e) {
      // The record has no per-column values, because its cells may be in the wrong columns.
      recordCount++;
      rejectRow(router.getFallbackMapper(), cells, e, Map.of(RejectsFile.ZONE, zone.getId()));
      rejectedCount++;
      return;
    }
    List<RowMapper> mappers = route.mappers();
    boolean valid = true;
    for (int index = 0; index < mappers.size(); index++) {
      valid &= processRow(mappers.get(index), cells, route.bounceCategory());
    }
    recordCount += mappers.isEmpty() ? 0 : 1;
    rejectedCount += valid ? 0 : 1;
    String skippedType = route.skippedType();
    if (skippedType != null) {
      boolean listed =
          skippedCountsByType.size() < MAX_SKIPPED_TYPES
              || skippedCountsByType.containsKey(skippedType);
      skippedCountsByType.merge(listed ? skippedType : "(other)", 1L, Long::sum);
    }
  }

  /** Returns whether the row was accepted. */
  private boolean processRow(RowMapper mapper, Cells cells, @Nullable String bounceCategory) {
    if (dateOrderDetector.isUndetermined()) {
      mapper.detectDateOrder(cells, parser);
    }
    boolean accepted = false;
    try {
      Row row = mapper.mapRow(cells, parser);
      if (bounceCategory != null && row.isNull(BOUNCE_CATEGORY_INDEX)) {
        row.setString(BOUNCE_CATEGORY_INDEX, bounceCategory);
      }
      sink.accept(row);
      mapper.countAccepted();
      accepted = true;
    } catch (InvalidRowException e) {
      rejectRow(mapper, cells, e, extractFields(mapper, cells));
    }
    if (lacksZone && parser.hasUsedZone() && FileNames.isBuiltIn(mapper.getTable())) {
      throw new InvalidInputException(
          Option.ZONE.createProblem(
              fileName
                  + " is from a Tracking Extract, which can be in any time zone and doesn't say which."),
          "Pass the zone that the extract was set to, such as --zone UTC or --zone=-06:00.");
    }
    return accepted;
  }

  private Map<String, String> extractFields(RowMapper mapper, Cells cells) {
    return mapper.extractRejectedFields(cells, parser, zone);
  }

  private void setZone(String zoneId) {
    try {
      zone = zoneId.isEmpty() ? context.getZone() : ZoneId.of(zoneId);
    } catch (DateTimeException e) {
      throw new InvalidRowException(RejectsFile.ZONE + " is not a zone such as UTC or -06:00");
    }
    parser = CellParser.createForFile(zone, dateOrderDetector, decimalMarkDetector::findMark);
  }

  private void rejectRow(
      RowMapper mapper, Cells cells, InvalidRowException cause, Map<String, String> fields) {
    if (isAnotherHeader(cells, mapper)) {
      throw new InvalidInputException(
          "%s has a second header, with other columns, at line %d. Split the file there."
              .formatted(fileName, cells.getLineNumber()));
    }
    String reason = String.valueOf(cause.getMessage());
    if (firstRejection.isEmpty()) {
      firstRejection = "line " + cells.getLineNumber() + ": " + reason;
      firstRejectedValue = findRejectedValue(mapper, reason, fields);
    }
    sendRejection(mapper, cells, reason, fields);
  }

  private void sendRejection(
      RowMapper mapper, Cells cells, String reason, Map<String, String> fields) {
    long line = cells.getLineNumber();
    mapper.countRejected(line, reason, () -> findRejectedValue(mapper, reason, fields));
    boolean hasColumnValues =
        fields.keySet().stream().anyMatch(name -> !name.equals(RejectsFile.ZONE));
    String raw = hasColumnValues ? null : records.getRawRecord();
    sink.reject(new Rejection(mapper.getTable().name(), fileName, line, reason, fields, raw));
  }

  /** Returns the value of the column that {@code reason} begins with, or else the entire record. */
  private @Nullable String findRejectedValue(
      RowMapper mapper, String reason, Map<String, String> fields) {
    if (context.secureTables().contains(mapper.getTable().name())
        || (zoneColumnIndex >= 0 && !context.secureTables().isEmpty())) {
      return null;
    }
    String value = fields.getOrDefault(reason.split(" ", 2)[0], "");
    return RefusedFileException.abbreviate(value.isEmpty() ? records.getRawRecord() : value);
  }

  /**
   * Returns whether {@code cells} is a second header with different columns. The rows below it
   * would load into the wrong columns whenever their types are compatible.
   */
  private boolean isAnotherHeader(Cells cells, RowMapper mapper) {
    for (int index = 0; cells.has(index); index++) {
      int start = cells.getStartOffset(index);
      if (start < cells.getEndOffset(index) && Character.isDigit(cells.getBuffer()[start])) {
        return false;
      }
    }
    Header candidateHeader = new Header(cells.toList(), Map.of(), false);
    return candidateHeader.listMatchedColumns(mapper.getTable()).size() >= 2
        && !candidateHeader.hasSameColumns(router.getHeader());
  }

  private InvalidInputException createTooManyRejectionsException() {
    return new RefusedFileException(
        String.format(
            Locale.ROOT,
            "%s is refused, since %,d of %,d rows are bad. The first is at %s.",
            fileName,
            rejectedCount,
            recordCount,
            firstRejection),
        firstRejectedValue == null ? "" : "Found: " + firstRejectedValue);
  }
}
