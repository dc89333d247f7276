package dev.longview.service.subject;

import dev.longview.streams.policy.SubjectNames.Kind;
import it.unimi.dsi.fastutil.objects.ObjectOpenHashSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A mutable set of identifiers, which is compact enough for a million subjects. */
public final class IdentifierSet {
  private final Map<Kind, Set<String>> valuesByKind = new EnumMap<>(Kind.class);

  /** Adds {@code identifier}, and returns whether it was absent. */
  public boolean add(Identifier identifier) {
    return getValues(identifier.kind()).add(identifier.value());
  }

  public void addAll(IdentifierSet other) {
    other.valuesByKind.forEach((kind, values) -> getValues(kind).addAll(values));
  }

  public boolean contains(Identifier identifier) {
    return getValues(identifier.kind()).contains(identifier.value());
  }

  public long size() {
    return valuesByKind.values().stream().mapToLong(Set::size).sum();
  }

  Stream<Identifier> stream() {
    return valuesByKind.entrySet().stream()
        .flatMap(
            entry -> entry.getValue().stream().map(value -> new Identifier(entry.getKey(), value)));
  }

  /** Returns the normalized values of {@code kind}, as a modifiable view. */
  public Set<String> getValues(Kind kind) {
    return valuesByKind.computeIfAbsent(kind, _ -> new ObjectOpenHashSet<>());
  }

  public Map<Kind, Set<String>> getValuesByKind() {
    return Collections.unmodifiableMap(valuesByKind);
  }

  /** Returns a view that has only the identifiers of {@code kinds}. */
  IdentifierSet selectKinds(Kind... kinds) {
    IdentifierSet selected = new IdentifierSet();
    for (Kind kind : kinds) {
      selected.valuesByKind.put(kind, getValues(kind));
    }
    return selected;
  }
}
