package dev.longview.service.ingest.soap;

import dev.longview.service.coverage.IntervalSet;
import dev.longview.source.soap.EventType;
import dev.longview.source.soap.Query;
import dev.longview.storage.metadata.WriteOperation;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The intervals that one pull has read completely, and the business units declared for them. */
final class CompletedWindows {
  private final Map<EventType, IntervalSet> pendingIntervals = new EnumMap<>(EventType.class);
  private final Map<EventType, IntervalSet> declaredIntervals = new EnumMap<>(EventType.class);
  private @Nullable List<Long> declaredUnits = List.of();

  void add(Query.Window window) {
    pendingIntervals
        .computeIfAbsent(window.type(), _ -> new IntervalSet())
        .add(window.from(), window.to());
  }

  boolean hasPending() {
    return !pendingIntervals.isEmpty();
  }

  /** Returns the intervals of {@code type}, whether declared or not. */
  IntervalSet getIntervals(EventType type) {
    IntervalSet intervals = new IntervalSet();
    Stream.of(pendingIntervals, declaredIntervals)
        .flatMap(byType -> Stream.ofNullable(byType.get(type)))
        .forEach(intervals::addAll);
    return intervals;
  }

  /**
   * Declares the pending intervals for {@code units}, where null means every unit. A unit that has
   * returned its first event since the last call is also declared for the earlier intervals.
   */
  void declareWindows(@Nullable List<Long> units, Consumer<WriteOperation.Window> action) {
    List<Long> previousUnits = declaredUnits;
    if (previousUnits != null && !previousUnits.equals(units)) {
      List<Long> addedUnits =
          units == null
              ? null
              : units.stream().filter(unit -> !previousUnits.contains(unit)).toList();
      forEachWindow(declaredIntervals, addedUnits, action);
    }
    forEachWindow(pendingIntervals, units, action);
    pendingIntervals.forEach((type, intervals) ->
        declaredIntervals.computeIfAbsent(type, _ -> new IntervalSet()).addAll(intervals));
    pendingIntervals.clear();
    declaredUnits = units;
  }

  private static void forEachWindow(
      Map<EventType, IntervalSet> intervalsByType,
      @Nullable List<Long> units,
      Consumer<WriteOperation.Window> action) {
    intervalsByType.forEach((type, intervals) ->
        intervals.forEach((from, to) ->
            action.accept(new WriteOperation.Window(type.getTable().name(), from, to, units))));
  }
}
