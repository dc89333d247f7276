package dev.longview.service.coverage.volume;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds the hours in which a series has implausibly few events. Each business unit is fitted on
 * first use, so an instance is not thread-safe. The model is described in docs/volume-model.md.
 *
 * <p>Every method requires the key of a series that has events.
 */
public final class VolumeModel {
  private final Map<SeriesKey, EventSpan> spans = new LinkedHashMap<>();
  private final Map<SeriesKey, List<TimeRange>> confirmedRanges = new HashMap<>();
  private final Map<Optional<Long>, UnitModel> unitModels = new HashMap<>();
  private final Map<String, Map<SeriesKey, List<Hours>>> sharedRangesByTable = new HashMap<>();
  private final ZoneId zone;
  private @Nullable UnitModel totalModel;

  private VolumeModel(List<Series> allSeries, ZoneId zone) {
    this.zone = zone;
    for (Series series : allSeries) {
      EventSpan.find(series.counts()).ifPresent(span -> spans.put(series.key(), span));
      confirmedRanges.put(series.key(), series.confirmed());
    }
  }

  /** Creates the model of all tables and units, whose daily rhythm follows {@code zone}. */
  public static VolumeModel fit(List<Series> series, ZoneId zone) {
    return new VolumeModel(series, zone);
  }

  /** Returns the hours from the first event to the last, ignoring a few old outliers. */
  public TimeRange getSpan(SeriesKey key) {
    return getEventSpan(key).hours.toTimeRange();
  }

  /** Lists the deficits inside the span and outside the confirmed ranges, oldest first. */
  public List<Deficit> listDeficits(SeriesKey key) {
    EventSpan span = getEventSpan(key);
    // An hour that is partly confirmed is excluded, so that no deficit overlaps a confirmed
    // range.
    List<Hours> confirmed =
        confirmedRanges.getOrDefault(key, List.of()).stream()
            .map(Hours::of)
            .sorted(Comparator.comparingInt(Hours::from))
            .toList();
    if (span.hours.subtract(confirmed).isEmpty()) {
      return List.of();
    }
    UnitModel unit = getUnitModel(key);
    List<Hours> ranges = new ArrayList<>(unit.listShortRanges(key.table()));
    ranges.addAll(
        sharedRangesByTable
            .computeIfAbsent(key.table(), this::findSharedRanges)
            .getOrDefault(key, List.of()));
    List<Deficit> deficits = new ArrayList<>();
    for (Hours range : mergeRanges(ranges, span)) {
      for (Hours part : range.subtract(confirmed)) {
        if (part.length() == range.length()
            || unit.isLow(key.table(), part, UnitModel.MIN_EXPECTED_COUNT)) {
          long observed = span.sumCounts(part);
          long expected = Math.max(observed + 1, Math.round(unit.estimateCount(key.table(), part)));
          deficits.add(new Deficit(part.toTimeRange(), observed, expected));
        }
      }
    }
    return List.copyOf(deficits);
  }

  /** Whether complete data may have no events in {@code range}, which adjoins the span. */
  public boolean isPlausibleSilence(SeriesKey key, TimeRange range) {
    return Hours.of(range).subtract(List.of(getEventSpan(key).hours)).stream()
        .allMatch(edge -> getUnitModel(key).isPlausibleSilence(key.table(), edge));
  }

  /** Estimates how many events complete data has in the hours that {@code range} overlaps. */
  public long estimateCount(SeriesKey key, TimeRange range) {
    return Math.round(getUnitModel(key).estimateCount(key.table(), Hours.of(range)));
  }

  /** Finds the losses that show in the total of all units, but are too small to show in each. */
  private Map<SeriesKey, List<Hours>> findSharedRanges(String table) {
    List<SeriesKey> keys =
        spans.keySet().stream().filter(key -> key.table().equals(table)).toList();
    Map<SeriesKey, List<Hours>> sharedRanges = new HashMap<>();
    if (keys.size() == 1) {
      return sharedRanges;
    }
    Map<SeriesKey, List<Hours>> ownRanges = new HashMap<>();
    for (Hours range : getTotalModel().listShortRanges(table)) {
      Map<SeriesKey, Hours> lowRanges = new HashMap<>();
      long observed = 0;
      double expected = 0;
      for (SeriesKey key : keys) {
        UnitModel unit = getUnitModel(key);
        Hours inner = range.intersect(getEventSpan(key).hours);
        if (ownRanges.computeIfAbsent(key, _ -> unit.listShortRanges(table)).stream()
            .noneMatch(range::overlaps)) {
          observed += getEventSpan(key).sumCounts(inner);
          expected += unit.estimateCount(table, inner);
          if (unit.isLow(table, inner, 1)) {
            lowRanges.put(key, inner);
          }
        }
      }
      // Otherwise the units that have their own deficit explain that of the total.
      if (expected >= UnitModel.MIN_EXPECTED_COUNT
          && observed <= UnitModel.MAX_OBSERVED_SHARE * expected) {
        lowRanges.forEach(
            (key, inner) -> sharedRanges.computeIfAbsent(key, _ -> new ArrayList<>()).add(inner));
      }
    }
    return sharedRanges;
  }

  /** Sorts {@code ranges}, and joins those that overlap or have no events between them. */
  private static List<Hours> mergeRanges(List<Hours> ranges, EventSpan span) {
    ranges.sort(Comparator.comparingInt(Hours::from));
    List<Hours> merged = new ArrayList<>();
    for (Hours range : ranges) {
      boolean adjoins =
          !merged.isEmpty() && span.sumCounts(new Hours(merged.getLast().to(), range.from())) == 0;
      merged.add(adjoins ? merged.removeLast().extendToInclude(range) : range);
    }
    return merged;
  }

  private EventSpan getEventSpan(SeriesKey key) {
    EventSpan span = spans.get(key);
    if (span == null) {
      throw new IllegalArgumentException("The series %s has no events.".formatted(key));
    }
    return span;
  }

  private UnitModel getUnitModel(SeriesKey key) {
    return unitModels.computeIfAbsent(
        Optional.ofNullable(key.businessUnit()),
        unit -> {
          Map<String, EventSpan> unitSpans = new HashMap<>();
          spans.forEach((otherKey, otherSpan) -> {
            if (Optional.ofNullable(otherKey.businessUnit()).equals(unit)) {
              unitSpans.put(otherKey.table(), otherSpan);
            }
          });
          return new UnitModel(unitSpans, zone);
        });
  }

  private UnitModel getTotalModel() {
    if (totalModel == null) {
      Map<String, List<EventSpan>> spansByTable = new HashMap<>();
      spans.forEach((key, span) ->
          spansByTable.computeIfAbsent(key.table(), _ -> new ArrayList<>()).add(span));
      Map<String, EventSpan> totals = new HashMap<>();
      spansByTable.forEach((table, tableSpans) -> totals.put(table, EventSpan.sum(tableSpans)));
      totalModel = new UnitModel(totals, zone);
    }
    return totalModel;
  }
}
