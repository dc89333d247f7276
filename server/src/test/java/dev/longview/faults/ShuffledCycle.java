package dev.longview.faults;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Returns every element once, in random order, before it repeats any. */
final class ShuffledCycle<T> {
  private final List<T> elements;
  private final List<T> remaining = new ArrayList<>();
  private final Random random;

  ShuffledCycle(Collection<T> elements, Random random) {
    this.elements = List.copyOf(elements);
    this.random = random;
  }

  T getNext() {
    if (remaining.isEmpty()) {
      remaining.addAll(elements);
      Collections.shuffle(remaining, random);
    }
    return remaining.removeLast();
  }
}
