package dev.longview.service.ingest.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.Notice;
import dev.longview.runtime.DataDirectory;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.SftpSection;
import dev.longview.service.Progress;
import dev.longview.source.file.ReadOptions;
import dev.longview.source.sftp.LocalSftpServer;
import dev.longview.source.sftp.PgpSender;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests loading files from an SSHD server into an embedded history. */
class SftpLoaderTest {
  private static final String HEADER = "JobID,ListID,BatchID,SubscriberID,EventDate\n";

  @TempDir static Path directory;
  private static LocalSftpServer server;
  private static PgpSender pgp;
  private static TestHistory history;

  @BeforeAll
  static void startServerAndHistory() throws Exception {
    server = new LocalSftpServer(directory.resolve("server"));
    pgp = new PgpSender();
    String yaml =
        """
        sources:
          sftp:
            host: "%s"
            port: %d
            user: "%s"
            password: %s
            host_key: %s
            pgp_key: %s
            pgp_passphrase: phrase
            zone: UTC
            settle: 1 second
        """
            .formatted(
                server.getHost(),
                server.getPort(),
                LocalSftpServer.USER,
                LocalSftpServer.PASSWORD,
                server.getFingerprint(),
                pgp.writeSecretKey(directory.resolve("key.asc"), "phrase"));
    history = new TestHistory(directory, yaml);
  }

  @AfterEach
  void clearExportDirectory() throws IOException {
    DataDirectory.deleteTree(server.getExportDirectory());
    Files.createDirectory(server.getExportDirectory());
  }

  @AfterAll
  static void closeServerAndHistory() throws IOException {
    history.close();
    server.close();
  }

  @Test
  void loadsEachFileOnce() throws Exception {
    Files.write(
        server.getExportDirectory().resolve("Opens_1.csv.pgp"),
        pgp.encrypt(HEADER + formatCsvLine(1)));
    Files.writeString(
        server.getExportDirectory().resolve("Opens_2.csv"), HEADER + formatCsvLine(2));

    assertThat(
            getService()
                .dryRun(LoadRequest.of(FileSelection.ofSource("sftp")), Progress.NONE)
                .value()
                .parts())
        .extracting(part -> part.file().substring(part.file().indexOf("/Export/")))
        .containsExactlyInAnyOrder("/Export/Opens_1.csv", "/Export/Opens_2.csv");
    LoadRequest encryptedFiles =
        LoadRequest.of(FileSelection.ofSource("sftp").withPattern("*.pgp"));
    assertThat(
            getService().load(encryptedFiles, Progress.NONE).value().load().sumCounts().inserted())
        .isEqualTo(1);
    int downloadCount = server.getDownloadCount();
    JsonNode secondLoad = runLoad("--range=new");

    assertThat(secondLoad.get("read").asInt()).isEqualTo(1);
    assertThat(secondLoad.get("already_loaded").toString()).contains("Opens_1.csv.pgp");
    assertThat(server.getDownloadCount()).isEqualTo(downloadCount + 1);
    assertThat(runLoad("--range=all").get("duplicate").asInt()).isEqualTo(2);
    assertThat(history.queryRows("opens"))
        .extracting(row -> row.get("EventDate"))
        .containsOnly(Instant.parse("2026-03-01T10:00:00Z"));
    assertThat(history.getRuntime().getDataDirectory().getScratchDirectory()).isEmptyDirectory();
  }

  @Test
  void rejectsManualLoadOnInvalidFileButLoadsOtherFilesInService() throws IOException {
    Files.writeString(server.getExportDirectory().resolve("Sent_1.csv"), HEADER + formatCsvLine(1));
    Files.writeString(
        server.getExportDirectory().resolve("Sent_2.csv"), "JobID,EventDate\n1,2026-03-01\n");
    Files.writeString(server.getExportDirectory().resolve("Sent_3.csv.pgp"), "not encrypted");

    assertThat(history.run("load", "--source", "sftp").expectStatus(2).err())
        .contains("Sent_3.csv.pgp");
    assertThat(history.queryRows("sent")).isEmpty();

    List<Notice> notices = new ArrayList<>();
    HistoryRuntime runtime = history.getRuntime();
    SftpLoader loader = new SftpLoader(runtime, getSftpSection(), Progress.NONE, notices::add);
    loader.pollServer();
    int downloadCount = server.getDownloadCount();
    int loadCount = WriteOperation.listAll(runtime.getReadModel().getMetadataStore()).size();
    loader.pollServer();

    assertThat(history.queryRows("sent")).hasSize(1);
    assertThat(notices)
        .extracting(Notice::text)
        .satisfiesExactly(
            message -> assertThat(message).contains("Sent_3.csv.pgp"),
            message -> assertThat(message).contains("Sent_2.csv"));
    assertThat(history.run("loads", "--format=csv").out()).contains("can't be decrypted");
    assertThat(server.getDownloadCount()).isEqualTo(downloadCount);
    assertThat(WriteOperation.listAll(runtime.getReadModel().getMetadataStore()))
        .hasSize(loadCount);
  }

  @Test
  void omitsContentOfRejectedFileFromServiceLog() throws IOException {
    String dateJoined = "03/04/2015 10:00:00";
    Files.writeString(
        server.getExportDirectory().resolve("Subscribers.csv"),
        "SubscriberID,DateJoined\n1," + dateJoined);
    List<Notice> notices = new ArrayList<>();

    new SftpLoader(history.getRuntime(), getSftpSection(), Progress.NONE, notices::add)
        .pollServer();

    assertThat(notices)
        .extracting(Notice::text)
        .singleElement()
        .asString()
        .contains("Subscribers.csv")
        .doesNotContain(dateJoined);
    assertThat(history.run("loads", "--format=csv").out()).contains(dateJoined, "--date-order");
  }

  @Test
  void failsPollRatherThanFilesOnInvalidSetting() throws IOException {
    Files.writeString(
        server.getExportDirectory().resolve("Bounces.csv"), HEADER + formatCsvLine(1));
    ReadOptions options = new ReadOptions("bonces", null, null, null, List.of(), Map.of(), false);
    SftpSection invalidSection =
        new SftpSection(getSftpSection().serverSettings(), options, getSftpSection().interval());

    assertThatThrownBy(
            new SftpLoader(history.getRuntime(), invalidSection, Progress.NONE, _ -> {})
                ::pollServer)
        .hasMessageContaining("There is no table bonces");
  }

  @Test
  void reloadsFileAfterUndoOrTruncateOnlyOnManualLoad() throws IOException {
    Files.writeString(
        server.getExportDirectory().resolve("Complaints_1.csv"), HEADER + formatCsvLine(1));
    history.run("undo", runLoad("--range=new").get("load").asText(), "--confirm").expectStatus(0);

    new SftpLoader(history.getRuntime(), getSftpSection(), Progress.NONE, _ -> {}).pollServer();
    assertThat(history.queryRows("complaints")).isEmpty();
    assertThat(runLoad("--range=new").get("inserted").asInt()).isEqualTo(1);

    history.run("truncate", "complaints", "--confirm").expectStatus(0);
    assertThat(runLoad("--range=new").get("inserted").asInt()).isEqualTo(1);
  }

  private static FileLoadService getService() {
    return history.getLongview().getFileLoadService();
  }

  private static SftpSection getSftpSection() {
    return history.getRuntime().getRuntimeSettings().sftp().orElseThrow();
  }

  private static JsonNode runLoad(String option) {
    return history
        .run("load", "--source=sftp", "--format=json", option)
        .expectStatus(0)
        .parseJson();
  }

  private static String formatCsvLine(int subscriberId) {
    return "1,7,1," + subscriberId + ",2026-03-01 10:00:00\n";
  }
}
