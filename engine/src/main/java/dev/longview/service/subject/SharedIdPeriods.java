package dev.longview.service.subject;

import dev.longview.common.json.Json;
import dev.longview.readmodel.duckdb.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The periods in which the subjects held SubscriberIDs that other keys held at other times. An id
 * belongs to a key from that key's first dated row until the next key's first dated row. If the
 * keys' rows overlap in time, or a key has no dated row, the id has no period.
 */
final class SharedIdPeriods {
  /** The component names are column names in {@link #buildCondition}. */
  private record IdPeriod(long id, long since, long before) {}

  private final List<IdPeriod> periods = new ArrayList<>();

  /** The ids that have periods. */
  private final Set<String> attributedIds = new HashSet<>();

  SharedIdPeriods(LinkScanner scanner, IdentifierSet sharedIds, Set<String> subjectKeys) {
    Map<String, Map<String, Link.@Nullable Period>> holdersById = new HashMap<>();
    scanner.forEachLink(
        sharedIds,
        link -> {
          for (Identifier id : link.listReferences()) {
            if (sharedIds.contains(id)) {
              Map<String, Link.@Nullable Period> holders =
                  holdersById.computeIfAbsent(id.value(), _ -> new HashMap<>());
              boolean isSubjectLink = link.hasOwnKeyIn(subjectKeys);
              link.ownKeys().stream()
                  .filter(key -> subjectKeys.contains(key) == isSubjectLink)
                  .forEach(key -> addPeriod(holders, key, link.period()));
            }
          }
        });
    holdersById.forEach((id, holders) -> attributeId(id, holders, subjectKeys));
  }

  Set<String> getAttributedIds() {
    return attributedIds;
  }

  /** Tests whether a row's SubscriberID belonged to a subject at the row's time. */
  String buildCondition(String idExpression, String timeExpression) {
    if (periods.isEmpty()) {
      return Conditions.FALSE;
    }
    // An underscore prefix avoids the table's own column names.
    return """
    EXISTS (FROM (
      SELECT unnest(%s::JSON::STRUCT(id BIGINT, since BIGINT, before BIGINT)[], recursive := true)
    ) AS periods(_id, _since, _before) WHERE _id = %s AND _since <= %3$s AND %3$s < _before)\
    """
        .formatted(Sql.quoteLiteral(Json.write(periods)), idExpression, timeExpression);
  }

  private static void addPeriod(
      Map<String, Link.@Nullable Period> holders, String key, Link.@Nullable Period period) {
    Link.Period previous = holders.get(key);
    holders.put(
        key, previous == null ? period : period == null ? previous : previous.extendTo(period));
  }

  private void attributeId(
      String id, Map<String, Link.@Nullable Period> holders, Set<String> subjectKeys) {
    List<Link.Period> subjectPeriods = new ArrayList<>();
    List<Link.Period> otherPeriods = new ArrayList<>();
    for (Map.Entry<String, Link.@Nullable Period> holder : holders.entrySet()) {
      Link.Period period = holder.getValue();
      if (period == null) {
        return;
      }
      (subjectKeys.contains(holder.getKey()) ? subjectPeriods : otherPeriods).add(period);
    }
    if (!subjectPeriods.isEmpty()
        && subjectPeriods.stream()
            .allMatch(period -> otherPeriods.stream().noneMatch(period::overlaps))) {
      subjectPeriods.forEach(period -> periods.add(extendPeriod(id, period, otherPeriods)));
      attributedIds.add(id);
    }
  }

  private static IdPeriod extendPeriod(
      String id, Link.Period period, List<Link.Period> otherPeriods) {
    boolean isFirstHolder = otherPeriods.stream().allMatch(other -> other.first() > period.last());
    long nextHolderStart =
        otherPeriods.stream()
            .mapToLong(Link.Period::first)
            .filter(first -> first > period.last())
            .min()
            .orElse(Long.MAX_VALUE);
    return new IdPeriod(
        Long.parseLong(id), isFirstHolder ? Long.MIN_VALUE : period.first(), nextHolderStart);
  }
}
