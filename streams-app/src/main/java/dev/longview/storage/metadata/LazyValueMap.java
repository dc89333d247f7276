package dev.longview.storage.metadata;

import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An unmodifiable map that obtains a value from its supplier whenever the value is read. */
final class LazyValueMap extends AbstractMap<String, String> {
  private final Map<String, Supplier<String>> suppliers;

  LazyValueMap(Map<String, Supplier<String>> suppliers) {
    this.suppliers = Map.copyOf(suppliers);
  }

  @Override
  public @Nullable String get(Object key) {
    Supplier<String> supplier = suppliers.get(key);
    return supplier == null ? null : supplier.get();
  }

  @Override
  public boolean containsKey(Object key) {
    return suppliers.containsKey(key);
  }

  @Override
  public Set<String> keySet() {
    return suppliers.keySet();
  }

  @Override
  public Set<Map.Entry<String, String>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public Iterator<Map.Entry<String, String>> iterator() {
        return suppliers.entrySet().stream()
            .map(entry -> Map.entry(entry.getKey(), entry.getValue().get()))
            .iterator();
      }

      @Override
      public int size() {
        return suppliers.size();
      }
    };
  }
}
