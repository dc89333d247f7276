package dev.longview.runtime.config;

import dev.longview.config.Deferred;
import dev.longview.config.Section;
import dev.longview.source.file.ReadOptions;
import dev.longview.source.sftp.HostKeyVerifier;
import dev.longview.source.sftp.KeyFile;
import dev.longview.source.sftp.PathPattern;
import dev.longview.source.sftp.SftpServer;
import dev.longview.source.sftp.SftpSettings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The settings under {@code sources.sftp}.
 *
 * @param interval the service's polling interval
 */
public record SftpSection(
    Deferred<SftpSettings> serverSettings, ReadOptions options, Duration interval) {
  /** The key under {@code sources}, and the source name for {@code load --source}. */
  public static final String NAME = "sftp";

  /** Marketing Cloud closes a connection that has been idle for ten minutes. */
  private static final int MAX_WAIT_MINUTES = 5;

  /** Returns the server settings, or throws as {@link Deferred#checkResolved} does. */
  public SftpSettings getServerSettings() {
    return serverSettings.get();
  }

  static Optional<SftpSection> read(Section sources) {
    Section sftp = sources.getSourceSection(NAME);
    if (!sources.isMapping(NAME)) {
      return Optional.empty();
    }
    if (sources.getSection("files").has(NAME)) {
      sources.getSection("files").addError(NAME, "has the name of sources.sftp: give it another");
    }
    SftpSettings settings =
        new SftpSettings(
            readServer(sftp),
            readPathPattern(sftp),
            sftp.readDuration("settle", MAX_WAIT_MINUTES).orElse(Duration.ofSeconds(30)),
            readKeyFile(sftp, "pgp_key", "pgp_passphrase"));
    Duration interval = sftp.readDuration("interval").orElse(Duration.ofMinutes(15));
    ReadOptions options = FileSource.readOptions(sftp);
    return Optional.of(
        new SftpSection(sftp.createDeferred(Optional.of(settings)), options, interval));
  }

  /** Reads the keys that a source and a destination share. */
  static SftpServer readServer(Section sftp) {
    if (!sftp.has("password") && !sftp.has("private_key")) {
      sftp.addError("password", "is missing: give it, or private_key, or both");
    }
    return new SftpServer(
        sftp.getPath(),
        sftp.readRequiredText("host"),
        sftp.readInt("port", 1, 65_535).orElse(22),
        sftp.readRequiredText("user"),
        sftp.readText("password").orElse(null),
        readKeyFile(sftp, "private_key", "private_key_passphrase"),
        readHostKeys(sftp),
        sftp.readDuration("timeout", MAX_WAIT_MINUTES).orElse(Duration.ofMinutes(1)));
  }

  private static @Nullable KeyFile readKeyFile(Section sftp, String key, String passphraseKey) {
    String passphrase = sftp.readText(passphraseKey).orElse(null);
    return sftp.readPath(key).map(file -> new KeyFile(file, passphrase)).orElse(null);
  }

  private static List<String> readHostKeys(Section sftp) {
    if (!sftp.has("host_key")) {
      sftp.addError("host_key", "is missing: `ssh-keyscan HOST | ssh-keygen -lf -` shows it");
    }
    try {
      return sftp.readStringList("host_key").stream()
          .map(HostKeyVerifier::parseFingerprint)
          .toList();
    } catch (IllegalArgumentException e) {
      sftp.addError("host_key", "must be a fingerprint (SHA256:...) or a key (ssh-rsa AAAA...)");
      return List.of();
    }
  }

  private static PathPattern readPathPattern(Section sftp) {
    String expected = "a directory and a pattern for names in it, such as /Export/*.zip";
    return sftp.readValue("path", expected, PathPattern::new).orElse(new PathPattern("/Export/"));
  }
}
