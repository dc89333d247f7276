package dev.longview.runtime.config;

import dev.longview.config.Section;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The settings under {@code destinations.NAME.data_extension}.
 *
 * @param maxChangePercent the percentage of the rows that a delivery may remove or add without
 *     confirmation; null if there is no limit
 * @param timeout how long a delivery waits for a group of asynchronous upserts
 */
public record DataExtensionTarget(
    DataExtensionAddress address, @Nullable Integer maxChangePercent, Duration timeout)
    implements DestinationTarget {
  static final String KIND = "data_extension";

  private static final int DEFAULT_MAX_CHANGE_PERCENT = 25;

  static Optional<DataExtensionTarget> read(Section section) {
    boolean isUnlimited = section.readText("max_change").equals(Optional.of("none"));
    return Optional.of(
        new DataExtensionTarget(
            DataExtensionAddress.read(section),
            isUnlimited
                ? null
                : section
                    .readValue(
                        "max_change",
                        "a percentage such as 40%, or none",
                        DataExtensionTarget::parsePercent)
                    .orElse(DEFAULT_MAX_CHANGE_PERCENT),
            section.readDuration("timeout", 720).orElse(Duration.ofMinutes(30))));
  }

  private static Integer parsePercent(String text) {
    if (!text.matches("\\d{1,4} ?%")) {
      throw new IllegalArgumentException(text);
    }
    return Integer.valueOf(text.replaceAll("\\D", ""));
  }

  @Override
  public String formatIdentity() {
    return address.formatIdentity();
  }
}
