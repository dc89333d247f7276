package dev.longview.service.coverage;

import dev.longview.service.coverage.volume.TimeRange;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** A mutable set of half-open time intervals. Intervals that overlap or are adjacent are merged. */
public final class IntervalSet {
  private final NavigableMap<Instant, Instant> endByStart = new TreeMap<>();

  /** Adds the interval; does nothing unless {@code from} is before {@code to}. */
  public void add(Instant from, Instant to) {
    if (!from.isBefore(to)) {
      return;
    }
    remove(from, to);
    Map.Entry<Instant, Instant> previous = endByStart.lowerEntry(from);
    Instant start = previous != null && previous.getValue().equals(from) ? previous.getKey() : from;
    endByStart.put(start, Objects.requireNonNullElse(endByStart.remove(to), to));
  }

  public void remove(Instant from, Instant to) {
    if (from.isBefore(to)) {
      splitAt(from);
      splitAt(to);
      endByStart.subMap(from, to).clear();
    }
  }

  /** Passes the start and end of each interval to {@code action}, oldest first. */
  public void forEach(BiConsumer<Instant, Instant> action) {
    endByStart.forEach(action);
  }

  void add(TimeRange range) {
    add(range.from(), range.to());
  }

  public void addAll(IntervalSet other) {
    other.forEach(this::add);
  }

  public List<TimeRange> listRanges() {
    return endByStart.entrySet().stream()
        .map(entry -> new TimeRange(entry.getKey(), entry.getValue()))
        .toList();
  }

  public boolean contains(TimeRange range) {
    Map.Entry<Instant, Instant> enclosing = endByStart.floorEntry(range.from());
    return enclosing != null && !enclosing.getValue().isBefore(range.to());
  }

  /** Whether any part of {@code range} is in this set. */
  boolean overlaps(TimeRange range) {
    return !listComplement(range).equals(List.of(range));
  }

  /** Lists the parts of {@code range} that are not in this set, oldest first. */
  List<TimeRange> listComplement(TimeRange range) {
    IntervalSet complement = new IntervalSet();
    complement.add(range);
    forEach(complement::remove);
    return complement.listRanges();
  }

  private void splitAt(Instant point) {
    Map.Entry<Instant, Instant> enclosing = endByStart.lowerEntry(point);
    if (enclosing != null && enclosing.getValue().isAfter(point)) {
      endByStart.put(enclosing.getKey(), point);
      endByStart.put(point, enclosing.getValue());
    }
  }
}
