package dev.longview.source.soap.fake;

import org.jspecify.annotations.Nullable;

/** A synthetic {@code List} object. */
public record FakeList(long listId, long businessUnit, String name) implements FakeObject {
  public static final FakeList ALL_SUBSCRIBERS =
      new FakeList(1, FakeEvent.PARENT_UNIT, "All Subscribers");

  @Override
  public @Nullable Object getProperty(String property) {
    return switch (property) {
      case "ID" -> listId;
      case "Client.ID" -> businessUnit;
      case "ListName" -> name;
      default -> null;
    };
  }
}
