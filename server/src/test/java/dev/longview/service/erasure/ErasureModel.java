package dev.longview.service.erasure;

import static java.util.Objects.requireNonNull;

import dev.longview.schema.table.ProvisionalKey;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Generates people and their rows, and predicts the tables after loads and erasures. It resolves no
 * identifiers: the generator states whose each row is.
 */
final class ErasureModel {
  static final String CONFIG =
      """
      zone: UTC
      topics: {partitions: 2}
      tables:
        sms:
          columns: {id: long, SubscriberKey: string, SubscriberID: long, Mobile: string}
          identity: [id]
          subject: SubscriberKey
        entries:
          columns: {id: long, contact_key: string, email: string}
          identity: [id]
        orders:
          columns: {id: long, customer: string}
          identity: [id]
          subject: customer
      """;
  static final List<String> TABLES =
      List.of(
          "sent", "opens", "open_events", "last_opens", "subscribers", "sms", "entries", "orders");

  private static final Instant START = Instant.parse("2024-01-01T00:00:00Z");

  /** {@code requestKeys} are the texts that identify this person and no other. */
  record Person(String key, List<String> requestKeys) {}

  /** A row is erased once all of its possible owners are. */
  record OwnedRow(
      String table, Object primaryKey, Map<String, Object> values, Set<Person> owners) {}

  private enum Scenario {
    SINGLE,
    CHANGED_ADDRESS,
    CHANGED_KEY,
    REUSED_ID,
    SHARED_ID,
    SHARED_ADDRESS,
    KEY_IS_OTHER_ADDRESS,
    INFERRED_ID,
    PROVISIONAL_ID
  }

  private final Random random;
  private final List<Person> people = new ArrayList<>();
  private final List<List<OwnedRow>> loads = List.of(new ArrayList<>(), new ArrayList<>());
  private final Set<Person> erasedPeople = new HashSet<>();
  private final Map<List<Object>, OwnedRow> currentRows = new HashMap<>();
  private final Set<OwnedRow> rowsWithoutSourceId = new HashSet<>();
  private long lastNumber = 1000;

  ErasureModel(Random random, int groupCount) {
    this.random = random;
    for (int group = 0; group < groupCount; group++) {
      generateGroup(Scenario.values()[group % Scenario.values().length]);
    }
  }

  /** Returns the rows of the first load and of the second. */
  List<List<OwnedRow>> getLoads() {
    return loads;
  }

  /** Returns the values of {@code row} that its source supplies. */
  Map<String, Object> getSourceValues(OwnedRow row) {
    Map<String, Object> values = new HashMap<>(row.values());
    if (rowsWithoutSourceId.contains(row)) {
      values.remove("SubscriberID");
    }
    return values;
  }

  List<Person> listRemainingPeople() {
    return people.stream().filter(person -> !erasedPeople.contains(person)).toList();
  }

  void applyLoad(List<OwnedRow> rows) {
    rows.stream()
        .filter(row -> !isErased(row))
        .forEach(row -> currentRows.put(List.of(row.table(), row.primaryKey()), row));
  }

  void applyErasure(Collection<Person> subjects) {
    erasedPeople.addAll(subjects);
    currentRows.values().removeIf(this::isErased);
  }

  List<Map<String, Object>> listCurrentRows(String table) {
    if (table.equals("open_events")) {
      return listCurrentRows("opens");
    }
    if (!table.equals("last_opens")) {
      return currentRows.values().stream()
          .filter(row -> row.table().equals(table))
          .map(OwnedRow::values)
          .toList();
    }
    Map<Object, Map<String, Object>> latestById = new HashMap<>();
    listCurrentRows("opens").stream()
        .sorted(Comparator.comparing(open -> (Instant) requireNonNull(open.get("EventDate"))))
        .forEach(open -> latestById.put(open.get("SubscriberID"), open));
    return List.copyOf(latestById.values());
  }

  List<Map<String, Object>> listErasedRows(String table) {
    String sourceTable = Set.of("open_events", "last_opens").contains(table) ? "opens" : table;
    return loads.stream()
        .flatMap(List::stream)
        .filter(row -> row.table().equals(sourceTable) && isErased(row))
        .map(OwnedRow::values)
        .toList();
  }

  /** Counts the current rows of {@code table} that can only be those of {@code person}. */
  long countRows(String table, Person person) {
    return currentRows.values().stream()
        .filter(row -> row.table().equals(table) && row.owners().contains(person))
        .filter(row ->
            row.owners().stream()
                .allMatch(owner -> owner.equals(person) || erasedPeople.contains(owner)))
        .count();
  }

  /** Formats one of the identifiers of {@code person} as a request might. */
  String chooseRequestKey(Person person) {
    return randomizeFormat(person.requestKeys().get(random.nextInt(person.requestKeys().size())));
  }

  private boolean isErased(OwnedRow row) {
    return erasedPeople.containsAll(row.owners());
  }

  private void generateGroup(Scenario scenario) {
    long id = ++lastNumber;
    long otherId = ++lastNumber;
    String address = "a" + id + "@example.com";
    String otherAddress = "a" + otherId + "@example.com";
    switch (scenario) {
      case SINGLE ->
          addKeylessRows(Set.of(addPerson("k" + id, id, address, true, 0, 0)), id, address, 0);
      case CHANGED_ADDRESS -> {
        Person person = addPerson("k" + id, id, address, true, 0, 0);
        addSubscriber(person, id, otherAddress, 1, 0);
        addKeylessRows(Set.of(person), id, address, 0);
        addKeylessRows(Set.of(person), id, otherAddress, 1);
      }
      case CHANGED_KEY -> {
        Person before = addPerson("k" + id, id, address, false, 0, 0);
        Person after = addPerson("k" + otherId, id, address, false, 1, 0);
        addKeylessRows(Set.of(before, after), id, address, 0);
      }
      case REUSED_ID -> {
        Person first = addPerson("k" + id, id, address, true, 0, 0);
        Person second = addPerson("k" + otherId, id, otherAddress, true, 1, 1);
        addEvents(Set.of(first), null, id, 0, 5);
        addEvents(Set.of(second), null, id, 1, 5);
        addRow(0, Set.of(first, second), "sms", Map.of("SubscriberID", id));
      }
      case SHARED_ID -> {
        Person first = addPerson("k" + id, id, address, true, 0, 0);
        Person second = addPerson("k" + otherId, id, otherAddress, true, 1, 0);
        addEvents(Set.of(first), first.key(), id, 1, 5);
        addEvents(Set.of(first, second), null, id, 0, 5);
        addRow(0, Set.of(first), "entries", Map.of("email", address));
      }
      case SHARED_ADDRESS -> {
        Person first = addPerson("k" + id, id, address, false, 0, 0);
        Person second = addPerson("k" + otherId, otherId, address, false, 1, 1);
        addEvents(Set.of(first), null, id, 1, 5);
        addRow(0, Set.of(first, second), "entries", Map.of("email", address));
      }
      case KEY_IS_OTHER_ADDRESS -> {
        addPerson(otherAddress, id, address, true, 0, 0);
        addPerson("k" + otherId, otherId, otherAddress, false, 0, 0);
      }
      case INFERRED_ID -> {
        Person person = addPerson("k" + id, id, address, true, 1, 0);
        addEventsWithoutSourceId(person, id);
        addKeylessRows(Set.of(person), id, address, 0);
      }
      case PROVISIONAL_ID -> {
        Person person = new Person("k" + id, List.of("k" + id));
        people.add(person);
        addEventsWithoutSourceId(person, ProvisionalKey.computeSubscriberId(person.key()));
      }
    }
  }

  /** Adds a person and the rows that have their key. A load's index is also its period. */
  private Person addPerson(
      String key, long id, String address, boolean ownsAddress, int load, int joinPeriod) {
    long number = ++lastNumber;
    String mobile = "+33 6 00 00 " + number;
    Person person =
        new Person(key, ownsAddress ? List.of(key, address, mobile) : List.of(key, mobile));
    people.add(person);
    Set<Person> owners = Set.of(person);
    addSubscriber(person, id, address, load, joinPeriod);
    addEvents(owners, key, id, load, 1);
    addRow(
        load,
        owners,
        "entries",
        Map.of("contact_key", randomizeFormat(key), "email", randomizeFormat(address)));
    addRow(load, owners, "sms", Map.of("SubscriberKey", key, "SubscriberID", id, "Mobile", mobile));
    addRow(load, owners, "sms", Map.of("Mobile", "003360000" + number));
    if (ownsAddress) {
      addRow(load, owners, "orders", Map.of("customer", randomizeFormat(address)));
    }
    return person;
  }

  private void addSubscriber(Person person, long id, String address, int load, int joinPeriod) {
    Map<String, Object> values =
        Map.of(
            "SubscriberID",
            id,
            "SubscriberKey",
            person.key(),
            "EmailAddress",
            address,
            "DateJoined",
            getTime(joinPeriod, 0));
    loads.get(load).add(new OwnedRow("subscribers", id, values, Set.of(person)));
  }

  private void addKeylessRows(Set<Person> owners, long id, String address, int load) {
    addEvents(owners, null, id, load, 5);
    addRow(load, owners, "sms", Map.of("SubscriberKey", "\u00a0", "SubscriberID", id));
    addRow(load, owners, "entries", Map.of("email", randomizeFormat(address)));
  }

  /** Adds events to the first load, for which Longview must supply {@code expectedId}. */
  private void addEventsWithoutSourceId(Person person, long expectedId) {
    List<OwnedRow> rows = loads.getFirst();
    int firstIndex = rows.size();
    addEvents(Set.of(person), person.key(), expectedId, 0, 20);
    rowsWithoutSourceId.addAll(rows.subList(firstIndex, rows.size()));
  }

  private void addEvents(Set<Person> owners, @Nullable String key, long id, int load, int day) {
    for (String table : List.of("sent", "opens")) {
      long jobId = ++lastNumber;
      Map<String, Object> values =
          new HashMap<>(Map.of("JobID", jobId, "ListID", 1L, "BatchID", 1L, "SubscriberID", id));
      // The job id makes every time distinct, so that the latest open is well defined.
      values.put("EventDate", getTime(load, day + random.nextInt(3)).plusSeconds(jobId));
      if (key != null) {
        values.put("SubscriberKey", key);
      }
      loads.get(load).add(new OwnedRow(table, jobId, values, owners));
    }
  }

  private void addRow(int load, Set<Person> owners, String table, Map<String, Object> columns) {
    Map<String, Object> values = new HashMap<>(columns);
    values.put("id", ++lastNumber);
    loads.get(load).add(new OwnedRow(table, lastNumber, values, owners));
  }

  private String randomizeFormat(String text) {
    String padding = List.of("", " ", "\u00a0", "\t").get(random.nextInt(4));
    return (random.nextBoolean() ? text : text.toUpperCase(Locale.ROOT)) + padding;
  }

  private static Instant getTime(int period, int day) {
    return START.plus(Duration.ofDays(100L * period + day));
  }
}
