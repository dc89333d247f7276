package dev.longview.internal;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;

/**
 * Checks that the Kafka libraries on the class path are the release that this package was tested
 * with. Kafka may change the behaviour of an internal class in any release.
 */
public final class KafkaVersion {
  /** Change it together with {@code kafka.version} in the POM, after a run of the fault tests. */
  static final String TESTED_VERSION = "4.4.0";

  private KafkaVersion() {}

  /**
   * Checks the versions of kafka-clients and kafka-streams.
   *
   * @throws LongviewException if either differs from the tested version, or is unknown
   */
  public static void checkTested() {
    checkTested(KafkaVersion.class.getClassLoader());
  }

  static void checkTested(ClassLoader loader) {
    checkLibrary(loader, "kafka-clients", "kafka/kafka-version.properties");
    checkLibrary(loader, "kafka-streams", "kafka/kafka-streams-version.properties");
  }

  private static void checkLibrary(ClassLoader loader, String library, String resourceName) {
    Properties properties = new Properties();
    try (InputStream input = loader.getResourceAsStream(resourceName)) {
      if (input != null) {
        properties.load(input);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Can't read the resource " + resourceName, e);
    }
    String version = properties.getProperty("version", "of unknown version").strip();
    if (!version.equals(TESTED_VERSION)) {
      throw new LongviewException(
          ("The class path has %1$s %2$s, but Longview uses Kafka's internal classes and was tested"
                  + " only with %3$s. Use %1$s %3$s. The brokers may run another version.")
              .formatted(library, version, TESTED_VERSION));
    }
  }
}
