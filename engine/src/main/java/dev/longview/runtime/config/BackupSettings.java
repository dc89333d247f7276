package dev.longview.runtime.config;

import dev.longview.config.Section;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * The {@code backup} setting.
 *
 * @param directory holds one subdirectory for each backup
 * @param interval the time between scheduled backups
 * @param keepCount how many backups rotation keeps
 */
public record BackupSettings(Path directory, Duration interval, int keepCount) {
  static Optional<BackupSettings> read(Section root) {
    Section backup = root.getSection("backup");
    if (!backup.isEmpty() && !backup.has("directory")) {
      backup.addError("directory", "is missing");
    }
    Duration interval = backup.readDuration("every").orElse(Duration.ofDays(1));
    int keepCount = backup.readInt("keep", 1, 10_000).orElse(7);
    return backup.readPath("directory").map(path -> new BackupSettings(path, interval, keepCount));
  }
}
