package dev.longview.service.ingest.identity;

import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_KEY_INDEX;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.SubscriberKeys;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.ingest.identity.EventCopy.Origin;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Selects the stored rows that identity resolution needs, and adds them to a {@link PersonSorter}.
 * For each person and job that it selects, it reads every row. In its SQL, {@code person} is a
 * folded SubscriberKey.
 */
final class StoredEvents {
  /** Each matches rows that lack an id. Format 1 stored fillers of 0 as they were. */
  private static final List<String> INCOMPLETE_CONDITIONS =
      List.of(
          "_missing_ids IS NOT NULL",
          "ListID <= 0 AND SubscriberKey IS NOT NULL",
          "SubscriberID <= 0 AND SubscriberKey IS NOT NULL");

  private static final String FOLDED_KEY = SubscriberKeys.buildFoldExpression("SubscriberKey");

  private static final String IS_INCOMPLETE =
      "(" + String.join(" OR ", INCOMPLETE_CONDITIONS) + ")";
  private static final String HAS_SUPPLIED_ID =
      "(SubscriberID > 0 AND coalesce(_missing_ids, 0) & %d = 0)"
          .formatted(ProvisionalKey.SUBSCRIBER_ID_BIT);

  /**
   * Selects the jobs in which a person has both an incomplete row and a changed row, or an
   * incomplete row whose SubscriberID a changed row contradicts.
   */
  private static final String AFFECTED_JOBS_SQL =
      """
      CREATE OR REPLACE TEMP TABLE _scope AS
      WITH incomplete AS MATERIALIZED (%s), changed AS MATERIALIZED (%s)
      SELECT JobID AS job, person FROM incomplete SEMI JOIN changed USING (JobID, person)
      UNION
      SELECT JobID, person FROM incomplete JOIN (
        SELECT person, min(SubscriberID) AS low, max(SubscriberID) AS high
        FROM changed WHERE has_supplied_id GROUP BY person) USING (person)
      WHERE NOT has_supplied_id AND (SubscriberID <> low OR SubscriberID <> high)
      """;

  private final Snapshot snapshot;
  private final List<EventTable> tables;

  /** The person of each SubscriberID that has a row without a SubscriberKey. */
  private final Long2LongMap personsById = new Long2LongOpenHashMap();

  private String personExpression = FOLDED_KEY;

  StoredEvents(Snapshot snapshot, List<EventTable> tables) {
    this.snapshot = snapshot;
    this.tables = tables;
  }

  /**
   * Whether any row that matches {@code condition} lacks an id. If none does, the column statistics
   * answer this without a scan.
   */
  boolean hasIncompleteRows(String condition) {
    return INCOMPLETE_CONDITIONS.stream()
        .anyMatch(incomplete -> hasRows(incomplete + " AND " + condition));
  }

  /** Whether any row lacks an id. An idle service asks every second, so the answer is cached. */
  boolean hasIncompleteRows() {
    return snapshot.getCached(
        "incomplete rows",
        tables.stream().map(EventTable::getDefinition).toList(),
        () -> hasIncompleteRows("true"));
  }

  /** Whether any event matches {@code condition}. */
  boolean hasRows(String condition) {
    return exists(selectFromEvents("1", condition));
  }

  /** Whether any event or subscriber matches {@code condition}. */
  boolean hasEventsOrSubscribers(String condition) {
    return hasRows(condition) || exists(selectFromSubscribers("1", condition));
  }

  /**
   * Reads the rows of {@code jobIds}.
   *
   * @param subscriberKeys the people to read; null for everyone
   */
  void readJobs(
      Collection<Long> jobIds, @Nullable Collection<String> subscriberKeys, PersonSorter sorter) {
    findPersonsOfKeylessRows();
    snapshot.execute(
        "CREATE OR REPLACE TEMP TABLE _jobs AS SELECT unnest(?)::BIGINT AS job", jobIds);
    String condition = "JobID IN (FROM temp._jobs)";
    String personCondition = "true";
    if (subscriberKeys != null) {
      snapshot.execute(
          "CREATE OR REPLACE TEMP TABLE _persons AS SELECT %s AS person FROM (SELECT unnest(?)::VARCHAR AS SubscriberKey)"
              .formatted(FOLDED_KEY),
          subscriberKeys);
      condition += " AND %s IN (FROM temp._persons)".formatted(personExpression);
      personCondition = FOLDED_KEY + " IN (FROM temp._persons)";
    }
    readSubscriberIds(personCondition, sorter);
    for (int index = 0; index < tables.size(); index++) {
      readRows(index, condition, Origin.STORED, sorter);
    }
  }

  /**
   * Reads the jobs whose incomplete rows may be affected by the rows that match {@code
   * changedCondition}.
   *
   * @param resolvedCondition matches incomplete rows that are known to be up to date
   */
  void readAffectedJobs(String changedCondition, String resolvedCondition, PersonSorter sorter) {
    findPersonsOfKeylessRows();
    String columns =
        "JobID, %s AS person, SubscriberID, %s AS has_supplied_id"
            .formatted(personExpression, HAS_SUPPLIED_ID);
    snapshot.execute(
        AFFECTED_JOBS_SQL.formatted(
            selectFromEvents(
                columns, "%s AND NOT (%s)".formatted(IS_INCOMPLETE, resolvedCondition)),
            selectFromEvents(
                    columns,
                    "(%s) AND NOT (%s AND %s)"
                        .formatted(changedCondition, IS_INCOMPLETE, resolvedCondition))
                + " UNION ALL "
                + selectFromSubscribers(
                    "NULL, %s, SubscriberID, SubscriberID > 0".formatted(FOLDED_KEY),
                    changedCondition)));
    if (!exists("FROM temp._scope")) {
      return;
    }
    readSubscriberIds(FOLDED_KEY + " IN (SELECT person FROM temp._scope)", sorter);
    addAllJobsOfAmbiguousPersons();
    String inScope =
        "JobID IN (SELECT job FROM temp._scope) AND EXISTS (FROM temp._scope AS selected WHERE selected.job = revision.JobID AND selected.person = %s)"
            .formatted(personExpression);
    for (int index = 0; index < tables.size(); index++) {
      readRows(index, inScope, Origin.STORED, sorter);
      if (tables.get(index).spansJobs()) {
        readRows(
            index,
            "%s IN (SELECT person FROM temp._scope) AND NOT (%s)"
                .formatted(personExpression, inScope),
            Origin.FIXED,
            sorter);
      }
    }
  }

  /**
   * An event of a person with several SubscriberIDs can move from one to another, and its successor
   * in {@code last_opens} can belong to any job.
   */
  private void addAllJobsOfAmbiguousPersons() {
    String ambiguousPersons = "SELECT person FROM temp._ids WHERE low <> high";
    if (exists(ambiguousPersons)) {
      snapshot.execute(
          "INSERT INTO temp._scope "
              + selectFromEvents(
                  "DISTINCT JobID, " + personExpression,
                  "%s IN (%s)".formatted(personExpression, ambiguousPersons)));
    }
  }

  private void readSubscriberIds(String personCondition, PersonSorter sorter) {
    snapshot.execute(
        """
        CREATE OR REPLACE TEMP TABLE _ids AS
        SELECT %s AS person, min(SubscriberKey) AS key, min(SubscriberID) AS low, max(SubscriberID) AS high
        FROM (%s) WHERE %s GROUP BY 1
        """
            .formatted(FOLDED_KEY, selectSuppliedIds(), personCondition));
    snapshot.forEach(
        "SELECT key, low, high FROM temp._ids",
        result -> {
          long person = ProvisionalKey.computeSubscriberId(result.getString(1));
          sorter.addSubscriberId(person, result.getLong(2));
          sorter.addSubscriberId(person, result.getLong(3));
        });
  }

  /**
   * Attributes each row without a SubscriberKey to the key that another row gives its SubscriberID.
   */
  private void findPersonsOfKeylessRows() {
    if (!hasRows("SubscriberKey IS NULL")) {
      return;
    }
    snapshot.execute(
        "CREATE OR REPLACE TEMP TABLE _owners AS SELECT SubscriberID AS id, min(%s) AS key FROM (%s) WHERE SubscriberID IN (%s) GROUP BY 1"
            .formatted(
                FOLDED_KEY,
                selectSuppliedIds(),
                selectFromEvents("SubscriberID", "SubscriberKey IS NULL")));
    snapshot.forEach(
        "SELECT id, key FROM temp._owners",
        result ->
            personsById.put(
                result.getLong(1), ProvisionalKey.computeSubscriberId(result.getString(2))));
    personExpression =
        "coalesce(%s, (SELECT key FROM temp._owners WHERE id = SubscriberID))"
            .formatted(FOLDED_KEY);
  }

  private void readRows(int tableIndex, String condition, Origin origin, PersonSorter sorter) {
    snapshot.forEachRevision(
        tables.get(tableIndex).getDefinition(),
        Revisions.CURRENT,
        condition,
        stored -> {
          Row row = stored.row();
          long person =
              row.isNull(SUBSCRIBER_KEY_INDEX)
                  ? personsById.get(row.getLong(SUBSCRIBER_ID_INDEX))
                  : ProvisionalKey.computeSubscriberId(row.getString(SUBSCRIBER_KEY_INDEX));
          // A row whose person is unknown has the map's default of 0.
          if (person != 0) {
            sorter.addEvent(person, tableIndex, row, origin, stored.loadedAt().toEpochMilli());
          }
        });
  }

  private String selectSuppliedIds() {
    String columns = "SubscriberKey, SubscriberID";
    return selectFromEvents(columns, "SubscriberKey IS NOT NULL AND " + HAS_SUPPLIED_ID)
        + " UNION ALL "
        + selectFromSubscribers(columns, "SubscriberKey IS NOT NULL AND SubscriberID > 0");
  }

  private String selectFromEvents(String columns, String condition) {
    return tables.stream()
        .map(table -> select(columns, table.getDefinition(), condition))
        .collect(Collectors.joining(" UNION ALL "));
  }

  private static String selectFromSubscribers(String columns, String condition) {
    return select(columns, BuiltInTables.SUBSCRIBERS, condition);
  }

  private static String select(String columns, TableDefinition table, String condition) {
    return "SELECT %s FROM %s WHERE %s"
        .formatted(columns, Revisions.getCurrentTableName(table), condition);
  }

  private boolean exists(String query) {
    return snapshot.queryLong("SELECT count(*) FROM (FROM (%s) LIMIT 1)".formatted(query)) > 0;
  }
}
