package dev.longview.service.coverage;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.storage.metadata.Days;
import java.time.LocalDate;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Days on which a table lacks events, and the deadlines for recovering them from Marketing Cloud.
 *
 * @param businessUnit null if every unit is affected
 * @param estimatedLoss the estimated number of missing events; null if there is no estimate
 */
public record Gap(
    String table,
    Days days,
    Kind kind,
    Cause cause,
    @Nullable Long businessUnit,
    @Nullable Long estimatedLoss) {
  /** How much of the days is missing. */
  public enum Kind {
    /** The days have no events. */
    MISSING,
    /** The days have some of their events. */
    PARTIAL
  }

  /** The finding that the gap is based on. */
  public enum Cause {
    /** No source window covers the period between two windows, and it has no events. */
    BETWEEN_WINDOWS,
    /** An {@link OpenLoss}: an unfinished load, an undo or a repair. */
    DATA_LOSS,
    /** A job has fewer events than the source's totals, or than its responses imply. */
    JOB_TOTALS,
    /** The period has implausibly few events. */
    LOW_VOLUME,
    /** The unit has no events before the end of the gap, although other units do. */
    UNIT_BEGINS,
    /** The unit has no events after the start of the gap, although other units do. */
    UNIT_ENDS,
    /** Another table of the same source has a gap, and this table has no events in it. */
    OTHER_TABLE
  }

  public static final int DATA_VIEW_RETENTION_DAYS = 180;
  public static final int EXTRACT_RETENTION_DAYS = 730;
  public static final int NOT_SENT_RETENTION_DAYS = 60;

  /** Whether the gap affects {@code unit}; every gap affects null, which selects all units. */
  public boolean affectsUnit(@Nullable Long unit) {
    return unit == null || businessUnit == null || businessUnit.equals(unit);
  }

  /** Formats the kind and the unit, such as "partial gap for business unit 7002". */
  public String formatKind() {
    return (kind == Kind.PARTIAL ? "partial gap" : "gap")
        + (businessUnit == null ? "" : " for business unit " + businessUnit);
  }

  /** Returns the {@code coverage accept} command that closes this gap. */
  public String formatAcceptCommand() {
    return "`longview coverage accept%s%s%s --reason TEXT`"
        .formatted(
            businessUnit == null ? "" : " --business-unit " + businessUnit,
            cause == Cause.UNIT_BEGINS ? "" : " --from " + days.from(),
            " --to " + days.to());
  }

  /** Returns the last day on which a data view still contains the entire gap. */
  public LocalDate getDataViewDeadline() {
    return days.from().plusDays(DATA_VIEW_RETENTION_DAYS);
  }

  /** Returns the last day on which an extract or the API can still supply the entire gap. */
  public LocalDate getRecoveryDeadline() {
    return days.from().plusDays(EXTRACT_RETENTION_DAYS);
  }

  /** Returns the part of the gap that an extract or the API can still supply. */
  public Optional<Days> findRecoverableDays(LocalDate today) {
    return findRecoverableDays(days, today);
  }

  private static Optional<Days> findRecoverableDays(Days days, LocalDate today) {
    return days.intersect(new Days(today.minusDays(EXTRACT_RETENTION_DAYS), today));
  }

  /** Returns one sentence that states which sources still have the days, and until when. */
  public String describeDeadlines(LocalDate today) {
    return describeDeadlines(days, today);
  }

  /**
   * Like {@link #describeDeadlines(LocalDate)}, for missing {@code days} of any {@code table}.
   * Empty if it is unknown how long the table's source retains them.
   */
  public static Optional<String> findDeadlines(String table, Days days, LocalDate today) {
    if (table.equals(BuiltInTables.NOT_SENT.name())) {
      LocalDate deadline = days.from().plusDays(NOT_SENT_RETENTION_DAYS);
      return Optional.of(
          (today.isAfter(deadline)
                  ? "The NotSent extract had all of it only until %s."
                  : "The NotSent extract has it until %s.")
              .formatted(deadline));
    }
    return Optional.of(describeDeadlines(days, today))
        .filter(_ -> BuiltInTables.isEventTableName(table));
  }

  /** Like {@link #describeDeadlines(LocalDate)}, for any missing {@code days}. */
  public static String describeDeadlines(Days days, LocalDate today) {
    LocalDate dataViewDeadline = days.from().plusDays(DATA_VIEW_RETENTION_DAYS);
    LocalDate recoveryDeadline = days.from().plusDays(EXTRACT_RETENTION_DAYS);
    if (!today.isAfter(dataViewDeadline)) {
      return "The data view has it until %s; an extract or the API, until %s."
          .formatted(dataViewDeadline, recoveryDeadline);
    }
    if (!today.isAfter(recoveryDeadline)) {
      return "Too old for the data view; an extract or the API has it until %s."
          .formatted(recoveryDeadline);
    }
    return findRecoverableDays(days, today)
        .map(remainingDays ->
            "An extract or the API has only " + remainingDays + " left, and loses a day each day.")
        .orElse("Marketing Cloud no longer has it.");
  }
}
