package dev.longview.service.retention;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.DurationParser;
import dev.longview.config.RetentionOverride;
import dev.longview.config.RetentionPolicy.Anchor;
import dev.longview.config.RetentionPolicy.Basis;
import dev.longview.config.RetentionPolicy.Precision;
import dev.longview.config.TableSettings;
import dev.longview.schema.table.TableDefinition;
import java.time.Period;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a retention policy that a preview replaces. A null component keeps the table's
 * configured value.
 *
 * @param period as in the configuration: {@code 90 days}, {@code 24 months} or {@code forever}
 */
public record ProposedPolicy(
    @Nullable String period,
    @Nullable Precision precision,
    @Nullable Basis basis,
    @Nullable Anchor anchor) {
  /** Replaces no key. */
  public static final ProposedPolicy NONE = new ProposedPolicy(null, null, null, null);

  public static ProposedPolicy ofPeriod(String period) {
    return new ProposedPolicy(period, null, null, null);
  }

  /**
   * Parses an anchor as the configuration spells it.
   *
   * @throws IllegalArgumentException unless {@code text} is {@code clock} or {@code last-load}
   */
  public static Anchor parseAnchor(String text) {
    return Anchor.valueOf(text.toUpperCase(Locale.ROOT).replace('-', '_'));
  }

  /**
   * Returns {@code tables} with the proposed keys. The basis of a table without an event time is
   * unchanged, as it is by the top-level {@code retention} setting.
   */
  List<TableSettings> applyToAll(List<TableSettings> tables) {
    RetentionOverride override = toOverride();
    return tables.stream()
        .map(table ->
            applyOverride(
                table,
                table.definition().eventTime() == null ? withoutBasis().toOverride() : override))
        .toList();
  }

  /**
   * Returns {@code target} and its secondary tables, as a {@code retention} setting of {@code
   * target} would configure them.
   */
  List<TableSettings> applyToTable(TableDefinition target, List<TableSettings> tables) {
    if (basis == Basis.EVENT && target.eventTime() == null) {
      throw new InvalidInputException(
          "The basis of %s can't be event, because it has no event_time column. Use load."
              .formatted(target.name()));
    }
    TableSettings source =
        tables.stream()
            .filter(table -> table.definition().name().equals(target.name()))
            .findAny()
            .orElseThrow();
    return Stream.concat(
            Stream.of(applyOverride(source, toOverride())),
            tables.stream()
                .filter(table -> target.name().equals(table.definition().sourceTable()))
                .map(secondary ->
                    applyOverride(secondary, selectInheritedKeys(source, secondary).toOverride())))
        .toList();
  }

  /** Returns the proposed keys except those for which {@code secondary} has its own setting. */
  private ProposedPolicy selectInheritedKeys(TableSettings source, TableSettings secondary) {
    RetentionOverride inherited = source.retentionOverride();
    RetentionOverride own = secondary.retentionOverride();
    return new ProposedPolicy(
        own.period().equals(inherited.period()) ? period : null,
        own.precision().equals(inherited.precision()) ? precision : null,
        own.basis().equals(inherited.basis()) ? basis : null,
        own.anchor().equals(inherited.anchor()) ? anchor : null);
  }

  private ProposedPolicy withoutBasis() {
    return new ProposedPolicy(period, precision, null, anchor);
  }

  private RetentionOverride toOverride() {
    return new RetentionOverride(
        period == null ? Optional.empty() : Optional.of(parsePeriod(period)),
        Optional.ofNullable(precision),
        Optional.ofNullable(basis),
        Optional.ofNullable(anchor),
        Optional.empty());
  }

  /** Returns empty for {@code forever}. */
  private static Optional<Period> parsePeriod(String text) {
    try {
      return text.equalsIgnoreCase("forever")
          ? Optional.empty()
          : Optional.of(DurationParser.parsePeriod(text));
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException(
          "The period must be like 90 days, 24 months or 2 years, or forever, not \"%s\"."
              .formatted(text),
          e);
    }
  }

  private static TableSettings applyOverride(TableSettings table, RetentionOverride override) {
    return new TableSettings(
        table.definition(),
        override.applyTo(table.retention()),
        table.retentionOverride(),
        table.staticSchema());
  }
}
