package dev.longview.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.streams.KafkaStreams;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Tables that one process adds to a cluster while other instances run the topology. */
class RuntimeTablesTest {
  @RegisterExtension static final TestCluster CLUSTER = new TestCluster();

  @TempDir Path directory;

  @Test
  void runningInstancesProcessAddedAndChangedTables() {
    try (TestHistory first = CLUSTER.openHistory(directory.resolve("first"), "added.");
        TestHistory second = CLUSTER.openHistory(directory.resolve("second"), "added.");
        TestHistory writer = CLUSTER.openHistory(directory.resolve("writer"), "added.")) {
      List<TestHistory> instances = List.of(first, second);
      instances.forEach(instance -> getStreams(instance).start());
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() ->
              instances.stream()
                  .allMatch(
                      instance -> getStreams(instance).getState() == KafkaStreams.State.RUNNING));

      writer.load(
          IntStream.range(0, 50)
              .mapToObj(index -> writer.createRow("journeys").with("VersionID", "v" + index))
              .toList());
      Column id = Column.required("id", ColumnType.LONG);
      for (List<Column> columns :
          List.of(List.of(id), List.of(id, Column.optional("score", ColumnType.LONG)))) {
        TableDefinition table =
            TableDefinition.of("scores", columns, List.of("id"), MergeRule.LAST_LOADED);
        writer.getRuntime().getKafkaRuntime().getTableDefiner().defineTables(List.of(table));
        writer.load(
            List.of(new Row(table).with(columns.getLast().name(), 7).with("id", columns.size())));
      }

      assertThat(getStreams(writer).getState()).isEqualTo(KafkaStreams.State.CREATED);
      for (TestHistory instance : instances) {
        assertThat(instance.queryRows("journeys")).hasSize(50);
        assertThat(
                instance
                    .run("sql", "FROM scores ORDER BY id", "--format", "csv")
                    .expectStatus(0)
                    .out()
                    .lines())
            .containsExactly("id,score", "1,", "2,7");
        assertThat(getStreams(instance).hasFailed()).isFalse();
      }
    }
  }

  private static StreamsSupervisor getStreams(TestHistory history) {
    return history.getRuntime().getKafkaRuntime().getTopologyClient().getStreams();
  }
}
