package dev.longview.service.retention;

import dev.longview.config.RetentionPolicy;
import dev.longview.config.Settings;
import dev.longview.config.TableSettings;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.ConfiguredRetention;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.Cutoffs;
import dev.longview.streams.policy.SubjectNames;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Generates the record of processing, as Markdown, for a privacy officer. It contains no personal
 * data.
 */
final class ProcessingRecord {
  /**
   * The columns of Marketing Cloud's tables that hold personal data beyond the occurrence of the
   * event.
   */
  private static final Set<String> PERSONAL_COLUMNS =
      Set.of(
          "SubscriberID",
          "SubscriberKey",
          "EmailAddress",
          "Domain",
          "Locale",
          "URL",
          "LinkContent",
          "SMTPBounceReason",
          "SMTPMessage",
          "Mobile",
          "MessageText",
          "ContactKey",
          "DeviceId",
          "MessageContent");

  private final Settings settings;
  private final Snapshot snapshot;
  private final Instant now;
  private final StringBuilder markdown = new StringBuilder();

  private ProcessingRecord(Settings settings, Snapshot snapshot, Instant now) {
    this.settings = settings;
    this.snapshot = snapshot;
    this.now = now;
  }

  static String generateMarkdown(HistoryRuntime runtime) {
    return runtime
        .getReadModel()
        .read(snapshot ->
            new ProcessingRecord(runtime.getSettings(), snapshot, runtime.getClock().instant())
                .render());
  }

  private String render() {
    markdown.append("# Record of processing\n\nAs of ").append(toLocalDate(now)).append(".\n\n");
    appendTablesSection();
    UnconfirmedRetention.listReasons(snapshot, settings, now)
        .forEach(reason -> markdown.append('\n').append(reason).append('\n'));
    appendDeletionSection();
    return markdown.toString();
  }

  private void appendTablesSection() {
    appendTableRow("Table", "Rows", "Personal columns", "Encrypted", "Purpose", "Kept for");
    appendTableRow("---", "---:", "---", "---", "---", "---");
    Set<String> unconfirmedTables = UnconfirmedRetention.listTables(snapshot, settings);
    List<TableSettings> configuredTables =
        ConfiguredRetention.of(settings, snapshot.getMetadataStore());
    for (TableDefinition table : snapshot.listTables()) {
      RetentionPolicy effectivePolicy =
          EffectiveRetention.getPolicy(snapshot.getMetadataStore(), table.name());
      RetentionPolicy configuredPolicy =
          configuredTables.stream()
              .filter(configured -> configured.definition().name().equals(table.name()))
              .map(TableSettings::retention)
              .findFirst()
              .orElse(effectivePolicy);
      boolean builtIn = BuiltInTables.isBuiltIn(table);
      appendTableRow(
          table.name(),
          "%,d"
              .formatted(
                  snapshot.queryLong(
                      "SELECT count(*) FROM " + Revisions.getCurrentTableName(table))),
          joinColumnNames(
              table,
              column ->
                  builtIn
                      ? PERSONAL_COLUMNS.contains(column.name())
                      : column.secure()
                          || Stream.of(SubjectNames.Kind.values())
                              .anyMatch(kind ->
                                  SubjectNames.listColumns(table, kind).contains(column.name()))),
          joinColumnNames(table, Column::secure),
          Objects.requireNonNullElse(configuredPolicy.purpose(), "not stated"),
          table.derived()
              ? "as long as its source rows"
              : (unconfirmedTables.contains(table.name()) ? effectivePolicy : configuredPolicy)
                  .describe());
    }
  }

  private void appendDeletionSection() {
    List<WriteOperation> loads =
        WriteOperation.listAll(snapshot.getMetadataStore()).stream()
            .filter(WriteOperation::hasSucceeded)
            .toList();
    List<WriteOperation> erasures =
        loads.stream().filter(load -> load.command().equals(WriteOperation.ERASE)).toList();
    Cutoffs cutoffs = new Cutoffs(snapshot.getMetadataStore(), settings.zone());
    // A purge that ran while retention was suspended was not complete for the day of its load.
    Instant retentionTime = cutoffs.getClockGuard().getRetentionTime(now);
    List<WriteOperation> completePurges =
        loads.stream().filter(load -> !load.startedAt().isAfter(retentionTime)).toList();
    markdown.append(
        """

        ## Deletion

        - Last complete purge: %s.
        - Erasures: %,d requests, which removed %,d rows. The last: %s.
        - Deleted rows leave Longview's disks within %,d days. Backups and sinks are outside that bound.
        """
            .formatted(
                // While a retention period is in effect, every load ends with a complete purge.
                cutoffs.hasAnyPeriod()
                    ? formatLastLoadDate(completePurges)
                    : "none, since no period is in force",
                erasures.size(),
                erasures.stream().mapToLong(WriteOperation::countDeletedRows).sum(),
                formatLastLoadDate(erasures),
                settings.storageRetention().deleteWithin().toDays()));
  }

  private String formatLastLoadDate(List<WriteOperation> loads) {
    return loads.isEmpty() ? "never" : toLocalDate(loads.getLast().startedAt()).toString();
  }

  private LocalDate toLocalDate(Instant instant) {
    return LocalDate.ofInstant(instant, settings.zone());
  }

  private static String joinColumnNames(TableDefinition table, Predicate<Column> columnFilter) {
    return table.listVisibleColumns().stream()
        .filter(columnFilter)
        .map(Column::name)
        .collect(Collectors.joining(", "));
  }

  private void appendTableRow(String... cells) {
    for (String cell : cells) {
      markdown
          .append("| ")
          .append(cell.replaceAll("[\\\\|<>\\[\\]*`&]", "\\\\$0").replaceAll("\\p{Cntrl}+", " "))
          .append(' ');
    }
    markdown.append("|\n");
  }
}
