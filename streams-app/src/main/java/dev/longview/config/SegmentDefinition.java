package dev.longview.config;

import dev.longview.schema.table.BuiltInTables;
import java.time.LocalDate;
import java.time.Period;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A ready-made segment, as the {@code segment} setting of a derived table declares it. {@code
 * SegmentQuery} builds its SQL.
 *
 * @param periods in ascending order; only {@link Kind#ENGAGEMENT_TIERS} has more than one
 * @param bands the lowest number of sends in each band of {@link Kind#SEND_FREQUENCY}, ascending
 * @param at the periods end at the start of this day; null for periods that end now
 * @param clicksOnly whether opens are ignored
 * @param humanOnly whether likely machine opens and likely scanner clicks are ignored
 * @param minSends the minimum number of emails sent to a person in the longest period
 * @param mailableOnly whether people who unsubscribed, bounced or complained are excluded
 * @param allowGaps whether to compute the segment even if the history doesn't cover the period
 * @param businessUnit the MID of the only business unit whose events are read; null for all events
 */
public record SegmentDefinition(
    Kind kind,
    List<Period> periods,
    List<Integer> bands,
    @Nullable LocalDate at,
    boolean clicksOnly,
    boolean humanOnly,
    int minSends,
    boolean mailableOnly,
    boolean allowGaps,
    @Nullable Long businessUnit) {
  /** The column that identifies the person in a row of any segment. */
  public static final String SUBJECT = BuiltInTables.SUBSCRIBER_KEY;

  /** The primary key of any segment. */
  public static final List<String> PRIMARY_KEY = List.of(SUBJECT);

  private static final List<Period> DEFAULT_TIERS =
      List.of(Period.ofDays(30), Period.ofDays(90), Period.ofDays(180));
  private static final List<Integer> DEFAULT_BANDS = List.of(1, 3, 6, 11);
  private static final int MAX_DAYS = 36_600;
  private static final int MAX_LIST_SIZE = 20;

  public enum Kind {
    INACTIVE,
    ENGAGEMENT_TIERS,
    SEND_FREQUENCY,
    NEW,
    NEVER_ENGAGED;

    /** Returns the key that selects this kind, and whose value is the period. */
    public String getSettingName() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * Reads the key {@code segment} of {@code table}. Each invalid setting is recorded as an error of
   * the section; the result is empty if the kind or its period is invalid.
   */
  public static Optional<SegmentDefinition> read(Section table) {
    Section segment = table.getSection("segment");
    List<Kind> kinds = new ArrayList<>();
    List<Period> periods = new ArrayList<>();
    for (Kind kind : Kind.values()) {
      segment.ignoreKey(kind.getSettingName());
      if (segment.has(kind.getSettingName())) {
        kinds.add(kind);
        periods.addAll(readPeriods(segment, kind));
      }
    }
    if (kinds.size() != 1) {
      table.addError(
          "segment",
          "needs exactly one of %s, as in {inactive: 12 months}"
              .formatted(
                  Stream.of(Kind.values())
                      .map(Kind::getSettingName)
                      .collect(Collectors.joining(", "))));
    }
    Kind kind = kinds.isEmpty() ? Kind.INACTIVE : kinds.getFirst();
    SegmentDefinition definition =
        new SegmentDefinition(
            kind,
            List.copyOf(periods),
            kinds.contains(Kind.SEND_FREQUENCY) ? readBands(segment) : List.of(),
            segment
                .readValue("at", "a day such as 2026-08-03", SegmentDefinition::parseDay)
                .orElse(null),
            segment.readBoolean("clicks_only").orElse(false),
            segment.readBoolean("human_only").orElse(false),
            segment.readInt("min_sends", 0, Integer.MAX_VALUE).orElse(0),
            segment.readBoolean("mailable").orElse(false),
            segment.readBoolean("allow_gaps").orElse(false),
            segment
                .readValue("business_unit", "a MID such as 7001", SegmentDefinition::parseMid)
                .orElse(null));
    return Optional.of(definition).filter(_ -> kinds.size() == 1 && !periods.isEmpty());
  }

  /** Returns the longest period, which the history must cover. */
  public Period getLongestPeriod() {
    return periods.getLast();
  }

  private static List<Period> readPeriods(Section segment, Kind kind) {
    String key = kind.getSettingName();
    if (kind != Kind.ENGAGEMENT_TIERS) {
      return segment
          .readValue(
              key,
              "a period such as 90 days or 12 months, up to 100 years",
              SegmentDefinition::parsePeriod)
          .stream()
          .toList();
    }
    if (segment.readStringList(key).equals(List.of("true"))) {
      return DEFAULT_TIERS;
    }
    return readAscendingList(
        segment,
        key,
        "true, or up to 20 periods in ascending order, as in [30 days, 90 days, 180 days]",
        SegmentDefinition::parsePeriod,
        SegmentDefinition::estimateDays);
  }

  private static List<Integer> readBands(Section segment) {
    List<Integer> bands =
        readAscendingList(
            segment,
            "bands",
            "up to 20 positive numbers of sends in ascending order, as in [1, 3, 6, 11]",
            Integer::valueOf,
            Integer::longValue);
    return bands.isEmpty() ? DEFAULT_BANDS : bands;
  }

  /** Reads values whose {@code magnitude} is positive and strictly ascending; empty on an error. */
  private static <T> List<T> readAscendingList(
      Section segment,
      String key,
      String expected,
      Function<String, T> parser,
      ToLongFunction<T> magnitude) {
    try {
      List<T> values = segment.readStringList(key).stream().map(parser).toList();
      long previous = 0;
      for (T value : values) {
        if (magnitude.applyAsLong(value) <= previous || values.size() > MAX_LIST_SIZE) {
          throw new IllegalArgumentException(key);
        }
        previous = magnitude.applyAsLong(value);
      }
      return values;
    } catch (IllegalArgumentException _) {
      segment.addError(key, "must be " + expected);
      return List.of();
    }
  }

  @SuppressWarnings("JavaPeriodGetDays") // The months are counted separately.
  private static long estimateDays(Period period) {
    return period.toTotalMonths() * 365 / 12 + period.getDays();
  }

  private static Period parsePeriod(String text) {
    return Optional.of(DurationParser.parsePeriod(text))
        .filter(period -> estimateDays(period) <= MAX_DAYS)
        .orElseThrow(IllegalArgumentException::new);
  }

  private static LocalDate parseDay(String text) {
    return Optional.of(LocalDate.parse(text))
        .filter(day -> day.getYear() >= 1970 && day.getYear() <= 9999)
        .orElseThrow(IllegalArgumentException::new);
  }

  private static Long parseMid(String text) {
    return Optional.of(Long.valueOf(text))
        .filter(mid -> mid >= 0)
        .orElseThrow(IllegalArgumentException::new);
  }
}
