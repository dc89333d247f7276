package dev.longview.service.destination;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.source.soap.fake.FakeDataExtension;
import dev.longview.source.soap.fake.FakeDataExtensionApi;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Delivers a derived table in which one person's row has a value of another, erased person. */
class HeldDeliveryTest {
  private static final String SETTINGS =
      """
      zone: UTC
      topics: {partitions: 1}
      sources: {soap: %s}
      tables:
        orders: {columns: {id: long, SubscriberKey: string, shop: string}, identity: [id]}
        buyers:
          query: >-
            SELECT SubscriberKey, min(min(reverse(SubscriberKey))) OVER (PARTITION BY shop) AS code
            FROM orders WHERE %s GROUP BY SubscriberKey, shop
          identity: [SubscriberKey]
      destinations:
        audience: {tables: [buyers], data_extension: {key: Buyers}}
        changes: {tables: [buyers], directory: {path: %3$s/changes}}
        whole: {tables: [buyers], directory: {path: %3$s/whole, contents: table}}
      """;

  /** The query fails while order 0 exists. */
  private static final String CONDITION =
      "CASE WHEN id = 0 THEN error('invalid order') ELSE true END";

  @TempDir Path directory;

  @Test
  void replacesErasedValueInOtherRowsWhileChangesAreHeldBack() throws IOException {
    try (FakeDataExtensionApi api = new FakeDataExtensionApi();
        TestHistory history =
            new TestHistory(
                directory, SETTINGS.formatted(api.formatSettings(), CONDITION, directory))) {
      loadOrders(history, "1,erika,north\n2,tom,north\n3,lea,south\n4,max,south\n");
      history.run("refresh").expectStatus(0);
      history.run("deliver").expectStatus(0);
      FakeDataExtension audience = api.getDataExtension("Buyers");
      assertThat(listRows(audience)).containsOnly("erika,akire", "tom,akire", "lea,ael", "max,ael");

      // Only the change guard holds back these new members.
      loadOrders(
          history,
          IntStream.range(10, 40)
              .mapToObj(id -> "%1$d,new%1$d,west\n".formatted(id))
              .collect(Collectors.joining()));
      history.run("refresh").expectStatus(0);
      history.run("erase", "lea").expectStatus(0);
      history.run("deliver").expectStatus(2);
      assertThat(listRows(audience)).containsOnly("erika,akire", "tom,akire", "max,xam");

      loadOrders(history, "0,tom,north\n");
      history.run("erase", "erika").expectStatus(0);
      history.run("deliver").expectStatus(3);

      assertThat(listRows(audience))
          .contains("tom,")
          .noneMatch(row -> row.contains("akire") || row.startsWith("new"));
      assertThat(readLatestChanges())
          .contains("delete,erika,", "update,tom,")
          .noneMatch(row -> row.contains("akire"));
      assertThat(directory.resolve("whole/buyers.csv"))
          .content()
          .contains("tom,")
          .doesNotContain("akire");
      long upsertCount = api.getQueue().getSubmittedRowCount();
      history.run("deliver").expectStatus(3);
      assertThat(api.getQueue().getSubmittedRowCount()).isEqualTo(upsertCount);

      history.restart(SETTINGS.formatted(api.formatSettings(), "id > 0", directory));
      history.run("refresh").expectStatus(0);
      history.run("deliver", "audience", "changes", "--confirm").expectStatus(0);
      assertThat(listRows(audience)).hasSize(32).contains("tom,mot", "max,xam");
      assertThat(readLatestChanges()).contains("insert,tom,mot");
    }
  }

  private static void loadOrders(TestHistory history, String rows) {
    history
        .runWithInput(
            ("id,SubscriberKey,shop\n" + rows).getBytes(UTF_8), "load", "-", "--table=orders")
        .expectStatus(0);
  }

  private static List<String> listRows(FakeDataExtension dataExtension) {
    return dataExtension.listRows().stream()
        .map(row -> row.get("SubscriberKey") + "," + row.get("code"))
        .toList();
  }

  /** Returns the lines of the last file of changes, without their {@code _version}. */
  private List<String> readLatestChanges() throws IOException {
    try (Stream<Path> files = Files.list(directory.resolve("changes"))) {
      return Files.readAllLines(files.max(Comparator.naturalOrder()).orElseThrow()).stream()
          .map(line -> line.replaceFirst(",\\d+,", ","))
          .toList();
    }
  }
}
