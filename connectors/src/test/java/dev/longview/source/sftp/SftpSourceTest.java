package dev.longview.source.sftp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyPair;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.config.keys.writer.openssh.OpenSSHKeyEncryptionContext;
import org.apache.sshd.common.config.keys.writer.openssh.OpenSSHKeyPairResourceWriter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SftpSourceTest {
  @TempDir Path directory;
  private LocalSftpServer server;
  private String password = LocalSftpServer.PASSWORD;
  private String hostKey;
  private String path = "/Export/Opens*";
  private KeyFile privateKey;
  private KeyFile pgpKey;
  private SftpSource.Sleeper sleeper = duration -> {};

  @BeforeEach
  void startServer() throws IOException {
    server = new LocalSftpServer(directory.resolve("server"));
    hostKey = server.getFingerprint();
  }

  @AfterEach
  void stopServer() throws IOException {
    server.close();
  }

  @Test
  void downloadsMatchingFilesToPrivateDirectoryWithoutModifyingServer() throws IOException {
    String largeContent = "0123456789".repeat(30_000);
    uploadFile("Opens_1.csv", largeContent);
    uploadFile("Opens_2.csv.filepart", "half");
    uploadFile("Clicks_1.csv", "other");
    Files.createDirectory(server.getExportDirectory().resolve("Opens_archive"));

    try (Downloads downloads = fetchAll()) {
      assertThat(readContents(downloads)).isEqualTo(Map.of("Opens_1.csv", largeContent));
      Path copy = downloads.getFiles().getFirst().localPath();
      assertThat(Files.getPosixFilePermissions(copy.getParent()))
          .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    }
    assertThat(directory.resolve("scratch")).isEmptyDirectory();
    assertThat(server.getExportDirectory().toFile().list()).hasSize(4);
  }

  @Test
  void skipsLoadedFileUntilItChanges() throws IOException {
    uploadFile("Opens.csv", "monday");
    RemoteFile loaded;
    try (Downloads first = fetchAll()) {
      loaded = first.getFiles().getFirst().remote();
    }

    try (Downloads second = createSource().fetch(directory, file -> !file.equals(loaded))) {
      assertThat(second.getFiles()).isEmpty();
      assertThat(server.getDownloadCount()).isEqualTo(1);
    }
    uploadFile("Opens.csv", "tuesday");
    try (Downloads next = createSource().fetch(directory, file -> !file.equals(loaded))) {
      assertThat(readContents(next)).containsValue("tuesday");
    }
  }

  @Test
  void skipsFilesThatAreStillBeingWritten() throws IOException {
    uploadFile("Opens_empty.csv", "");
    uploadFile("Opens_growing.csv", "a");
    uploadFile("Opens_resumed.csv", "a");
    uploadFile("Opens_whole.csv", "a");
    sleeper = duration -> uploadFile("Opens_growing.csv", "ab");
    server.onDownload(() -> uploadFile("Opens_resumed.csv", "ab"));

    try (Downloads downloads = fetchAll()) {
      assertThat(readContents(downloads)).containsOnlyKeys("Opens_whole.csv");
      assertThat(downloads.getUnfinishedFiles())
          .extracting(RemoteFile::getName)
          .containsExactlyInAnyOrder("Opens_empty.csv", "Opens_growing.csv", "Opens_resumed.csv");
    }
  }

  @Test
  void doesNotRetryRejectedPassword() {
    password = "wrong-password";
    SftpSource source = createSource();

    for (int attempt = 0; attempt < 3; attempt++) {
      assertThatThrownBy(() -> source.fetch(directory, file -> true))
          .hasMessageContaining("did not accept the password")
          .hasMessageNotContaining(password);
    }
    assertThat(server.getPasswordAttemptCount()).isEqualTo(1);
  }

  @Test
  void doesNotSendPasswordToUntrustedHost() {
    hostKey = "SHA256:" + "A".repeat(43);

    assertThatThrownBy(this::fetchAll).hasMessageContainingAll(server.getFingerprint(), "host_key");
    assertThat(server.getPasswordAttemptCount()).isZero();
  }

  @ParameterizedTest
  @CsvSource({"ssh-rsa, 2048", "ssh-ed25519, 256"})
  void authenticatesWithPrivateKey(String type, int bits) throws Exception {
    KeyPair pair = KeyUtils.generateKeyPair(type, bits);
    OpenSSHKeyEncryptionContext encryptionContext = new OpenSSHKeyEncryptionContext();
    encryptionContext.setCipherType("256");
    encryptionContext.setPassword("phrase");
    Path file = directory.resolve("id");
    try (OutputStream out = Files.newOutputStream(file)) {
      OpenSSHKeyPairResourceWriter.INSTANCE.writePrivateKey(pair, "", encryptionContext, out);
    }
    uploadFile("Opens.csv", "rows");
    password = null;
    hostKey = "host " + PublicKeyEntry.toString(server.getHostKey());

    privateKey = new KeyFile(file, "wrong");
    assertThatThrownBy(this::fetchAll).hasMessageContaining("private_key_passphrase");
    privateKey = new KeyFile(file, "phrase");
    assertThatThrownBy(this::fetchAll).hasMessageContaining("Could not sign in");
    server.authorizeKeys(List.of(pair.getPublic()));
    try (Downloads downloads = fetchAll()) {
      assertThat(readContents(downloads)).containsValue("rows");
    }
  }

  @Test
  void decryptsValidFilesAndReportsUnusableFiles() throws Exception {
    PgpSender sender = new PgpSender();
    pgpKey = new KeyFile(sender.writeSecretKey(directory.resolve("key.asc"), "phrase"), "phrase");
    byte[] altered = sender.encrypt("three");
    altered[altered.length - 1] ^= 1;
    Files.write(server.getExportDirectory().resolve("Opens_1.csv.pgp"), sender.encrypt("one"));
    Files.write(
        server.getExportDirectory().resolve("Opens_2.csv.asc"),
        PgpSender.encodeAsciiArmor(sender.encrypt("two")));
    Files.write(server.getExportDirectory().resolve("Opens_3.csv.gpg"), altered);
    Files.write(
        server.getExportDirectory().resolve("Opens_4.csv.pgp"), new PgpSender().encrypt("four"));
    uploadFile("Opens_5.csv.pgp", "plain,text");

    try (Downloads downloads = fetchAll()) {
      assertThat(readContents(downloads))
          .isEqualTo(Map.of("Opens_1.csv", "one", "Opens_2.csv", "two"));
      assertThat(downloads.getUnusableFiles())
          .extracting(Downloads.UnusableFile::problem)
          .satisfiesExactly(
              problem -> assertThat(problem).contains("Opens_3", "altered"),
              problem -> assertThat(problem).contains("Opens_4", "another key"),
              problem -> assertThat(problem).contains("Opens_5", "can't be decrypted"));
    }
    pgpKey = new KeyFile(pgpKey.file(), "wrong");
    assertThatThrownBy(this::createSource).hasMessageContaining("pgp_passphrase");
    pgpKey = null;
    try (Downloads downloads = fetchAll()) {
      assertThat(downloads.getUnusableFiles().getFirst().problem())
          .contains("Set sources.sftp.pgp_key");
    }
  }

  @Test
  void reportsMissingDirectory() {
    path = "/Exports/";

    assertThatThrownBy(this::fetchAll)
        .hasMessageContainingAll("/Exports/", "no such file or directory");
  }

  @Test
  void rejectsPathsAsFileNamesAndOmitsSecretsFromToString() {
    PathPattern matchAllPattern = new PathPattern("/Export/**");
    privateKey = new KeyFile(directory, "phrase");

    assertThat(List.of("a.csv", "..", "../a.csv", "/a.csv", "b\\a.csv"))
        .filteredOn(matchAllPattern::matches)
        .containsExactly("a.csv");
    assertThat(createSettings() + " " + privateKey).doesNotContain(password, "phrase");
  }

  private void uploadFile(String name, String content) {
    try {
      Files.writeString(server.getExportDirectory().resolve(name), content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Downloads fetchAll() {
    return createSource().fetch(directory.resolve("scratch"), file -> true);
  }

  private SftpSource createSource() {
    return new SftpSource(createSettings(), sleeper);
  }

  private SftpSettings createSettings() {
    return new SftpSettings(
        new SftpServer(
            "sources.sftp",
            server.getHost(),
            server.getPort(),
            LocalSftpServer.USER,
            password,
            privateKey,
            List.of(hostKey),
            Duration.ofMinutes(2)),
        new PathPattern(path),
        Duration.ZERO,
        pgpKey);
  }

  private static Map<String, String> readContents(Downloads downloads) throws IOException {
    Map<String, String> contents = new HashMap<>();
    for (Downloads.Download file : downloads.getFiles()) {
      contents.put(file.localPath().getFileName().toString(), Files.readString(file.localPath()));
    }
    return contents;
  }
}
