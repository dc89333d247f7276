package dev.longview.runtime.config;

import dev.longview.config.Section;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The settings of the service that {@code run} starts.
 *
 * @param hostNames the accepted Host header names, in addition to localhost and IP addresses
 * @param watchedSourceNames the names of the file sources to poll
 * @param stabilityPeriod how long a watched file must be unchanged before it is loaded
 * @param versionInterval how often a version is committed for rows that the service ingested
 *     automatically
 * @param backup empty if no backups are scheduled
 */
public record ServiceSettings(
    String bindAddress,
    int port,
    List<String> hostNames,
    List<NamedToken> tokens,
    long maxUploadBytes,
    long maxResultBytes,
    List<String> watchedSourceNames,
    Duration stabilityPeriod,
    Duration versionInterval,
    Optional<BackupSettings> backup) {

  static ServiceSettings read(Section root) {
    Section service = root.getSection("service");
    Section tokens = service.getSection("tokens");
    List<String> watchedSourceNames = service.readStringList("watch");
    if (!root.getSection("sources")
        .getSection("files")
        .listKeys()
        .containsAll(watchedSourceNames)) {
      service.addError("watch", "must name sources under sources.files");
    }
    return new ServiceSettings(
        service.readText("bind").orElse("127.0.0.1"),
        service.readInt("port", 0, 65_535).orElse(8080),
        service.readStringList("host_names"),
        tokens.listKeys().stream()
            .map(name -> NamedToken.read(name, tokens.getSection(name)))
            .toList(),
        readMegabytesAsBytes(service, "max_upload_mb"),
        readMegabytesAsBytes(service, "max_result_mb"),
        watchedSourceNames,
        service.readDuration("settle").orElse(Duration.ofSeconds(5)),
        root.getSection("versions").readDuration("every").orElse(Duration.ofDays(1)),
        BackupSettings.read(root));
  }

  private static long readMegabytesAsBytes(Section service, String key) {
    return (long) service.readInt(key, 1, 1 << 20).orElse(1024) << 20;
  }
}
