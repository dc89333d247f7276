package dev.longview.service.repair;

import static java.util.Objects.requireNonNull;

import dev.longview.readmodel.ReadModel;
import dev.longview.schema.avro.RowDecoder;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.repair.SurvivingRecordSorter.KeyGroup;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.record.Provenance.Change;
import dev.longview.streams.dedup.MergeStrategy;
import dev.longview.streams.policy.ErasureFilter;
import dev.longview.streams.policy.PolicySnapshot;
import dev.longview.streams.state.Entry;
import dev.longview.streams.state.TimeBuckets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Merges the surviving records of one table, key by key, and counts its restored and lost rows. */
final class TableMerge {
  private final SurvivingCopies survivingCopies;
  private final ZoneId zone;
  private final Instant now;
  private final TableDefinition table;
  private final String topic;
  private final MergeStrategy mergeStrategy;
  private final RowDecoder decoder;
  private final ErasureFilter erasures;
  private final TableOutcome outcome;
  private boolean modelIsReadable;
  private boolean stateIsIntact;
  private boolean stateIsBehindModel;

  TableMerge(
      StoredTable stored,
      SurvivingCopies survivingCopies,
      PolicySnapshot policies,
      SchemaRegistry registry,
      ZoneId zone,
      Instant now) {
    this.survivingCopies = survivingCopies;
    this.zone = zone;
    this.now = now;
    table = stored.definition();
    topic = survivingCopies.topics().getHistoryTopic(table.name());
    mergeStrategy = MergeStrategy.of(stored, registry);
    decoder = new RowDecoder(table, registry);
    erasures = policies.createErasureFilter(table);
    outcome = new TableOutcome(table);
  }

  TableDefinition getTable() {
    return table;
  }

  /** Sets whether the read model's copy of this table was read. Call it before any merge. */
  void setModelReadable(boolean readable) {
    modelIsReadable = readable;
  }

  /** Sets whether the state store's changelog lists every row. Call it before any merge. */
  void setStateIntact(boolean intact) {
    stateIsIntact = intact;
  }

  void mergeKey(KeyGroup group, HistoryMerge.Sink sink) {
    Entry stateEntry = group.stateEntry;
    TopicPartition target = new TopicPartition(topic, group.partition);
    boolean existsInState = stateEntry != null && stateIsIntact;
    List<Revision> merged =
        group.history.merge(
            modelIsReadable ? survivingCopies.getReadModelOffset(target) : 0,
            stateEntry == null && (stateIsIntact || survivingCopies.isDamaged(topic)),
            revision ->
                !(existsInState && revision.inKafka())
                    && erasures.rejects(decoder.decode(requireNonNull(revision.value()))),
            now.toEpochMilli());
    sink.write(target, group.key, merged);
    countKey(group.key, stateEntry, merged);
  }

  /** Returns the counts, after every key has been merged. */
  TableOutcome computeOutcome() {
    if (survivingCopies.isDamaged(topic) && !stateIsIntact && !hasCompleteModel()) {
      outcome.unknownLossStartDay = LocalDate.MIN;
    } else if (stateIsBehindModel) {
      Instant lastRead =
          survivingCopies.readModel().flatMap(ReadModel::getLastReadTime).orElse(now);
      outcome.unknownLossStartDay = LocalDate.ofInstant(lastRead, zone);
    }
    return outcome;
  }

  private void countKey(byte[] mergedKey, @Nullable Entry stateEntry, List<Revision> merged) {
    Entry current = merged.isEmpty() ? null : toEntry(mergedKey, merged.getLast());
    if (current != null) {
      outcome.rowCount++;
      outcome.restoredRowCount += merged.getLast().inKafka() ? 0 : 1;
      outcome.expectedRowCounts.merge(getDay(current), 1L, Long::sum);
    }
    boolean erasedOnlyInModel =
        !merged.isEmpty()
            && merged.getLast().provenance().change() == Change.ERASE
            && !merged.getLast().inKafka();
    if (matchesState(current, stateEntry)
        || (erasedOnlyInModel && !survivingCopies.changelogIsChecked())) {
      return;
    }
    boolean stateIsOlder =
        !merged.isEmpty()
            && !merged.getLast().inKafka()
            && (stateEntry == null
                || merged.stream()
                    .anyMatch(revision -> matchesState(toEntry(mergedKey, revision), stateEntry)));
    if (stateIsOlder && !survivingCopies.changelogIsChecked()) {
      stateIsBehindModel = true;
    } else if (stateEntry != null && (stateIsIntact || (merged.isEmpty() && !hasCompleteModel()))) {
      // A damaged changelog may be stale, so it is used only for a key that is in no other copy.
      outcome.addLostRow(mergedKey, getDay(stateEntry));
      if (current != null) {
        // An older revision of the lost row survives, and must not be counted as a second row.
        outcome.expectedRowCounts.merge(getDay(current), -1L, Long::sum);
      }
    } else if (stateEntry == null && stateIsIntact && !hasCompleteModel()) {
      outcome.undeletedRowCount++;
    }
  }

  private boolean hasCompleteModel() {
    return modelIsReadable && survivingCopies.readModelIsComplete();
  }

  private boolean matchesState(@Nullable Entry entry, @Nullable Entry stateEntry) {
    return entry == null
        ? stateEntry == null
        : stateEntry != null && mergeStrategy.isEquivalent(entry, stateEntry);
  }

  private @Nullable Entry toEntry(byte[] mergedKey, Revision revision) {
    byte[] value = revision.value();
    return value != null
        ? mergeStrategy.createEntry(
            mergedKey, decoder.decode(value), value, TimeBuckets.ofMillis(revision.timestamp()))
        : null;
  }

  /** Returns the day of the row's event, or of its load if the table has no event time. */
  private LocalDate getDay(Entry entry) {
    if (table.eventTime() == null) {
      return LocalDate.ofInstant(
          Instant.ofEpochMilli(TimeBuckets.toMillis(entry.loadBucket())), zone);
    }
    return Days.getEventDay(table, 1000 * entry.eventSecond(), zone);
  }
}
