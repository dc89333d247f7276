package dev.longview.source.soap.fake;

import org.jspecify.annotations.Nullable;

/** An object that the fake Marketing Cloud serves. */
interface FakeObject {
  long businessUnit();

  /** Returns the value of the property with the API name {@code name}; null if it has none. */
  @Nullable Object getProperty(String name);
}
