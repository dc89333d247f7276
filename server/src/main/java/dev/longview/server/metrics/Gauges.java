package dev.longview.server.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Sets the series of gauges, whose names get the prefix {@code longview.}. Not thread-safe. */
final class Gauges {
  /** The label {@code key} of a gauge that has one series for each of {@code items}. */
  record Labels<T>(String key, List<T> items, Function<T, String> getValue) {}

  private final MeterRegistry registry;
  private final Map<String, MultiGauge> gauges = new HashMap<>();

  Gauges(MeterRegistry registry) {
    this.registry = registry;
  }

  /** An item whose value is null has no series. */
  <T> void setGauge(
      String name, String help, Labels<T> labels, Function<T, @Nullable Number> getValue) {
    Map<String, Number> values = new HashMap<>();
    for (T item : labels.items()) {
      Number value = getValue.apply(item);
      if (value != null) {
        values.put(labels.getValue().apply(item), value);
      }
    }
    setGauge(name, help, labels.key(), values);
  }

  void setGauge(String name, String help, String label, Map<String, ? extends Number> values) {
    List<MultiGauge.Row<?>> rows = new ArrayList<>();
    values.forEach((key, value) -> rows.add(MultiGauge.Row.of(Tags.of(label, key), value)));
    getOrCreateGauge(name, help).register(rows, true);
  }

  void setGauge(String name, String help, Number value) {
    getOrCreateGauge(name, help).register(List.of(MultiGauge.Row.of(Tags.empty(), value)), true);
  }

  MultiGauge getOrCreateGauge(String name, String help) {
    return gauges.computeIfAbsent(
        name, key -> MultiGauge.builder("longview." + key).description(help).register(registry));
  }
}
