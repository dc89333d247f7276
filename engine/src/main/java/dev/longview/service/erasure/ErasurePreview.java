package dev.longview.service.erasure;

import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.subject.Identifier;
import dev.longview.service.subject.IdentifierSet;
import dev.longview.service.subject.RejectionMatcher;
import dev.longview.service.subject.RequestedKey;
import dev.longview.service.subject.SubjectRequest;
import dev.longview.service.subject.Subjects;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What an erasure would delete. It contains personal data.
 *
 * @param keys the number of distinct keys in the request
 * @param matched the number of keys that are in a row or a dead letter
 * @param subjects each matched key, and whom it identifies
 * @param relatedKeys up to 100 other keys that have a SubscriberID or an address of the subjects
 * @param tables the number of the subjects' current rows in each table that has any
 * @param skippedTables the tables that have no person column
 * @param unattributedRows by table, the number of rows without a key that are kept, because they
 *     may be another person's
 */
public record ErasurePreview(
    int keys,
    int matched,
    int unmatched,
    List<RequestedKey> subjects,
    List<String> unmatchedKeys,
    List<String> relatedKeys,
    long rows,
    Map<String, Long> tables,
    long deadLetters,
    List<String> searchedTables,
    List<String> skippedTables,
    Map<String, Long> unattributedRows) {

  static ErasurePreview compute(Snapshot snapshot, SubjectRequest request, Subjects subjects) {
    RejectionMatcher matcher = new RejectionMatcher(subjects);
    IdentifierSet rejectedIdentifiers = new IdentifierSet();
    AtomicLong deadLetterCount = new AtomicLong();
    RejectionMatcher.forEachDeadLetter(
        snapshot,
        (_, deadLetter) -> {
          List<Identifier> matches = matcher.listMatches(deadLetter.rejection());
          matches.forEach(rejectedIdentifiers::add);
          deadLetterCount.addAndGet(matches.isEmpty() ? 0 : 1);
        });
    List<String> unmatchedKeys =
        subjects.unmatchedKeys().stream()
            .filter(key ->
                Identifier.parse(key.kind(), key.text())
                    .filter(rejectedIdentifiers::contains)
                    .isEmpty())
            .map(RequestedKey::text)
            .toList();
    Set<String> unmatchedTexts = Set.copyOf(unmatchedKeys);
    List<RequestedKey> matchedKeys =
        request.getRequestedKeys().stream()
            .filter(key -> !unmatchedTexts.contains(key.text()))
            .toList();
    Map<String, Long> rowCounts = subjects.rows().countRows(snapshot);
    List<String> searchedTables =
        snapshot.listTables().stream()
            .filter(table -> table.derived() || subjects.rows().getTables().contains(table))
            .map(TableDefinition::name)
            .toList();
    return new ErasurePreview(
        request.getRequestedKeys().size(),
        matchedKeys.size(),
        unmatchedKeys.size(),
        matchedKeys,
        unmatchedKeys,
        subjects.relatedKeys(),
        rowCounts.values().stream().mapToLong(Long::longValue).sum(),
        rowCounts,
        deadLetterCount.get(),
        searchedTables,
        snapshot.listTables().stream()
            .map(TableDefinition::name)
            .filter(name -> !searchedTables.contains(name))
            .toList(),
        subjects.rows().countUnattributedRows(snapshot));
  }
}
