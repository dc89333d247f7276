package dev.longview.service.dataview;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.source.file.FileReport;
import dev.longview.source.file.InputFile;
import dev.longview.source.file.ReadOptions;
import dev.longview.source.file.RowFileReader;
import dev.longview.testing.TestHistory;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataViewServiceTest {
  @TempDir Path directory;
  private TestHistory history;

  @BeforeEach
  void openRuntime() {
    history = new TestHistory(directory, "");
  }

  @AfterEach
  void closeRuntime() {
    history.close();
  }

  @Test
  void printsQueriesWithoutHistory() {
    TestHistory.Result result =
        history.run("data-views", "_Open", "subscribers", "jobs", "--days", "30").expectStatus(0);

    assertThat(result.out().replaceAll("\\s+", " "))
        .contains(
            "SELECT JobID, ListID, BatchID, SubscriberID, EventDate, SubscriberKey, AccountID, OYBAccountID, Domain, IsUnique, TriggererSendDefinitionObjectID, TriggeredSendCustomerKey FROM _Open WHERE EventDate >= DATEADD(day, -30, GETDATE())",
            "SubscriberKey, EmailAddress,",
            "FROM _Subscribers",
            "SendType, CreatedDate, TriggererSendDefinitionObjectID FROM _Job");
    assertThat(result.err()).contains("longview data-views jobs --child-unit MID");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void prefixesOnlyEnterpriseViewsInChildUnit() {
    assertThat(history.getLongview().getDataViewService().listQueries(List.of(), 7, 7002L).value())
        .allMatch(query -> query.fileName().contains("_7002_"))
        .filteredOn(query -> query.query().contains("FROM ENT." + query.dataView()))
        .extracting(DataViewQuery::table)
        .containsExactly("subscribers", "list_subscribers");
  }

  @Test
  void producesFilesThatLoadIntoTheirTablesWithEveryColumn() throws IOException {
    List<DataViewQuery> queries =
        history.getLongview().getDataViewService().listQueries(List.of(), 7, 7002L).value();
    RowFileReader reader =
        new RowFileReader(
            BuiltInTables.ALL,
            Set.of(),
            ZoneOffset.UTC,
            new ReadOptions(null, null, null, null, List.of(), Map.of(), false),
            directory);
    for (DataViewQuery query : queries) {
      byte[] header = String.join(",", query.fields()).getBytes(StandardCharsets.UTF_8);
      InputFile file =
          new InputFile(
              query.fileName().replaceAll("%%[A-Za-z]+%%", "01"),
              header.length,
              Instant.EPOCH,
              () -> new ByteArrayInputStream(header),
              null,
              false);

      FileReport report = reader.read(file, null, _ -> {});

      assertThat(report.listTableNames()).containsExactly(query.table());
      assertThat(report.parts().getFirst().ignoredColumns()).isEmpty();
    }
    assertThat(
            BuiltInTables.ALL.stream()
                .filter(table -> table.sourceTable() == null)
                .map(TableDefinition::name))
        .filteredOn(name -> queries.stream().noneMatch(query -> query.table().equals(name)))
        .containsExactlyInAnyOrder("not_sent", "push_messages", "status_changes");
  }

  @Test
  void refusesTableWithoutDataViewAndExcessiveDays() {
    assertThat(history.run("data-views", "not_sent").expectStatus(2).err())
        .contains("Tracking Extract");
    assertThat(history.run("data-views", "--days", "181").expectStatus(2).err())
        .contains("from 1 to 180");
  }
}
