package dev.longview.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;

/** Accesses the fields and constructors that Kafka's public API omits. */
public final class KafkaInternals {
  private KafkaInternals() {}

  /** Creates empty, mutable headers. Kafka's only implementation of the interface is internal. */
  public static Headers createHeaders() {
    return new RecordHeaders();
  }

  static VarHandle findField(Class<?> owner, String name, Class<?> type) {
    try {
      return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
          .findVarHandle(owner, name, type);
    } catch (ReflectiveOperationException e) {
      throw createLinkageError(owner, name, e);
    }
  }

  /** Assigns a final instance field, which a {@code VarHandle} can't do. */
  static void setFinalField(Object instance, String name, Object value) {
    try {
      Field field = instance.getClass().getDeclaredField(name);
      field.setAccessible(true);
      field.set(instance, value);
    } catch (ReflectiveOperationException e) {
      throw createLinkageError(instance.getClass(), name, e);
    }
  }

  private static LinkageError createLinkageError(
      Class<?> owner, String name, ReflectiveOperationException cause) {
    return new LinkageError(
        "Can't access %s.%s, which Kafka %s has"
            .formatted(owner.getName(), name, KafkaVersion.TESTED_VERSION),
        cause);
  }
}
