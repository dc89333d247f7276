package dev.longview.service.ingest.identity;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.service.ingest.identity.HistoryModel.Delivery;
import dev.longview.service.ingest.identity.HistoryModel.Route;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Delivers the same events in several random orders, by random routes, with random ids and columns
 * missing. Each order has its own people, so that all share one history.
 */
class IdentityPropertyTest {
  private static final long SEED = Long.getLong("identity.seed", 22);
  private static final int ORDER_COUNT = 4;
  private static final int PERSON_COUNT = 25;
  private static final int ROUND_COUNT = 2;
  private static final List<String> FILE_COLUMNS =
      List.of(
          "JobID",
          "ListID",
          "BatchID",
          "SubscriberID",
          "SubscriberKey",
          "EventDate",
          "AccountID",
          "Domain",
          "TriggeredSendCustomerKey");

  private final Random random = new Random(SEED);

  @Test
  void storesTheModelsHistoryInEveryOrder(@TempDir Path directory) throws IOException {
    List<HistoryModel> models =
        IntStream.range(0, ORDER_COUNT)
            .mapToObj(order -> new HistoryModel(SEED, 1 + 1000L * order, PERSON_COUNT))
            .toList();
    List<Delivery> deliveries = new ArrayList<>();
    models.forEach(model -> deliveries.addAll(model.listDeliveries()));
    Collections.shuffle(deliveries, random);

    try (TestHistory history = new TestHistory(directory, "")) {
      ProducerFixture producer = new ProducerFixture(history);
      for (int round = 0; round < ROUND_COUNT; round++) {
        List<Delivery> part =
            deliveries.subList(
                round * deliveries.size() / ROUND_COUNT,
                (round + 1) * deliveries.size() / ROUND_COUNT);
        List<Route> routes = new ArrayList<>(List.of(Route.values()));
        Collections.shuffle(routes, random);
        for (Route route : routes) {
          List<Delivery> selected =
              part.stream().filter(delivery -> delivery.route() == route).toList();
          switch (route) {
            case FILE -> loadFiles(history, selected, directory.resolve("round" + round));
            case PULL -> loadAsPull(history, selected);
            case PRODUCER -> producer.sendEvents(formatEvents(selected));
          }
        }
      }
      producer.reconcileEvents();
      assertMatchesModels(history, models);

      var endOffsets = history.getHistoryEndOffsets();
      loadFiles(
          history,
          deliveries.stream().filter(delivery -> delivery.route() == Route.FILE).toList(),
          directory.resolve("again"));
      assertThat(history.getHistoryEndOffsets()).as("history after a reload").isEqualTo(endOffsets);
    }
  }

  private static void assertMatchesModels(TestHistory history, List<HistoryModel> models) {
    for (String table :
        List.of("sent", "open_events", "opens", "last_opens", "clicks", "bounces")) {
      List<Map<String, Object>> expected =
          models.stream().flatMap(model -> model.listRows(table).stream()).toList();
      List<Map<String, Object>> actual = history.queryRows(table);
      assertThat(subtract(expected, actual))
          .as("missing from %s; unexpected: %s", table, subtract(actual, expected))
          .isEmpty();
      assertThat(subtract(actual, expected)).as("unexpected in %s", table).isEmpty();
      assertThat(actual).as(table).isNotEmpty().hasSameSizeAs(expected);
    }
  }

  private static List<Map<String, Object>> subtract(
      List<Map<String, Object>> rows, List<Map<String, Object>> others) {
    Set<Map<String, Object>> excluded = new HashSet<>(others);
    return rows.stream().filter(row -> !excluded.contains(row)).limit(3).toList();
  }

  private void loadFiles(TestHistory history, List<Delivery> deliveries, Path directory)
      throws IOException {
    Map<String, StringJoiner> files = new TreeMap<>();
    for (Delivery delivery : deliveries) {
      boolean isPadded = !delivery.values().containsKey("ListID") && random.nextBoolean();
      files
          .computeIfAbsent(
              delivery.table(),
              _ -> new StringJoiner("\n", "", "\n").add(String.join(",", FILE_COLUMNS)))
          .add(
              FILE_COLUMNS.stream()
                  .map(column ->
                      delivery
                          .values()
                          .getOrDefault(
                              column,
                              isPadded && HistoryModel.ID_COLUMNS.contains(column) ? "0" : "")
                          .toString())
                  .collect(Collectors.joining(",")));
    }
    Files.createDirectories(directory);
    for (Map.Entry<String, StringJoiner> file : files.entrySet()) {
      Files.writeString(directory.resolve(file.getKey() + ".csv"), file.getValue().toString());
    }
    JsonNode summary =
        history.run("load", directory.toString(), "--format=json").expectStatus(0).parseJson();
    assertThat(
            Stream.of("inserted", "updated", "duplicate")
                .mapToInt(name -> summary.required(name).asInt())
                .sum())
        .isEqualTo(deliveries.size());
  }

  /** Stages rows as a pull does: with a client id, and with a checkpoint after the sends. */
  private static void loadAsPull(TestHistory history, List<Delivery> deliveries) {
    new Loader(history.getRuntime(), Progress.NONE)
        .run(
            WriteOperation.PULL,
            writer -> {
              writer.addSource(new WriteOperation.Source("api", null, List.of()));
              deliveries.stream()
                  .filter(delivery -> delivery.table().equals("sent"))
                  .forEach(send -> writer.accept(toPulledRow(history, send)));
              writer.writeCheckpoint();
              deliveries.stream()
                  .filter(delivery -> !delivery.table().equals("sent"))
                  .forEach(event -> writer.accept(toPulledRow(history, event)));
            });
  }

  private static Row toPulledRow(TestHistory history, Delivery delivery) {
    Row row = history.createRow(delivery.table()).with("AccountID", HistoryModel.CLIENT_ID);
    delivery.values().forEach(row::with);
    row.setHasClientId(true);
    return row;
  }

  private static Map<String, List<String>> formatEvents(List<Delivery> deliveries) {
    return deliveries.stream()
        .collect(
            Collectors.groupingBy(
                Delivery::table,
                Collectors.mapping(
                    delivery -> Json.write(delivery.values()), Collectors.toList())));
  }
}
