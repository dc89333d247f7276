package dev.longview.service.delivery.dataextension;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.longview.common.json.Json;
import dev.longview.readmodel.Rows;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.ColumnType;
import dev.longview.service.delivery.ChangeCounts;
import dev.longview.source.soap.DataExtensionField;
import dev.longview.streams.policy.ErasureLog;
import dev.longview.streams.policy.SubjectNames;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts the result of one of {@link PlanQueries}' comparisons to a {@link SyncPlan}. */
final class PlanWriter {
  private static final int FIRST_VALUE_INDEX = 5;

  /** XML can't carry these characters unchanged, so a row with one in its key can't be deleted. */
  private static final Pattern INVALID_KEY_CHARACTER =
      Pattern.compile("[\\x00-\\x1F\\x{FFFE}\\x{FFFF}]");

  private final FieldMapping mapping;
  private final List<MappedColumn> keyColumns;
  private final Snapshot snapshot;
  private final ErasureLog erasureLog;
  private final Map<SubjectNames.Kind, List<String>> personColumnNames =
      new EnumMap<>(SubjectNames.Kind.class);
  private final Map<String, Long> invalidCounts = new TreeMap<>();
  private long insertCount;
  private long updateCount;
  private long deleteCount;
  private long erasedCount;
  private long unattributedCount;
  private long rewrittenCount;

  PlanWriter(FieldMapping mapping, Snapshot snapshot) {
    this.mapping = mapping;
    this.snapshot = snapshot;
    keyColumns = mapping.listKeyColumns();
    erasureLog = new ErasureLog(snapshot.getMetadataStore());
    for (SubjectNames.Kind kind : SubjectNames.Kind.values()) {
      personColumnNames.put(kind, SubjectNames.listColumns(mapping.table(), kind));
    }
  }

  /** Writes the plan's files in {@code directory}. Call it once. */
  SyncPlan writePlan(String comparisonQuery, Path directory) {
    Path erasedFile = directory.resolve("erased.jsonl");
    Path unattributedFile = directory.resolve("unattributed.jsonl");
    Path rewrittenFile = directory.resolve("rewritten.jsonl");
    Path deleteFile = directory.resolve("deletes.jsonl");
    Path upsertFile = directory.resolve("upserts.jsonl");
    try (Writer erased = Files.newBufferedWriter(erasedFile);
        Writer unattributed = Files.newBufferedWriter(unattributedFile);
        Writer rewritten = Files.newBufferedWriter(rewrittenFile);
        Writer deletes = Files.newBufferedWriter(deleteFile);
        Writer upserts = Files.newBufferedWriter(upsertFile)) {
      snapshot.query(
          comparisonQuery,
          result -> {
            Rows rows = Rows.of(result);
            @Nullable Object[] values = new Object[rows.getFields().size()];
            while (rows.next(values)) {
              writeDifference(values, erased, unattributed, rewritten, deletes, upserts);
            }
            return rows;
          });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new SyncPlan(
        erasedFile,
        unattributedFile,
        rewrittenFile,
        deleteFile,
        upsertFile,
        new ChangeCounts(insertCount, updateCount, deleteCount),
        erasedCount,
        unattributedCount,
        rewrittenCount,
        invalidCounts);
  }

  private void writeDifference(
      @Nullable Object[] values,
      Writer erased,
      Writer unattributed,
      Writer rewritten,
      Writer deletes,
      Writer upserts) {
    boolean isExpected = Boolean.TRUE.equals(values[0]);
    boolean isPresent = Boolean.TRUE.equals(values[1]);
    boolean isRespelled = Boolean.TRUE.equals(values[2]);
    boolean isErasedKey = Boolean.TRUE.equals(values[3]);
    boolean isRewritten = Boolean.TRUE.equals(values[4]);
    ObjectNode row = formatRow(mapping.columns(), values, FIRST_VALUE_INDEX);
    ObjectNode presentKey =
        formatRow(keyColumns, values, FIRST_VALUE_INDEX + mapping.columns().size());
    Optional<String> problem =
        isExpected ? findProblem(mapping.columns(), row) : findProblem(keyColumns, presentKey);
    if (problem.isPresent()) {
      invalidCounts.merge(problem.get(), 1L, Long::sum);
    } else if (!isExpected) {
      if ((isErasedKey && !mapping.table().needsReevaluationOnErasure())
          || namesErasedPerson(row)) {
        writeLine(erased, presentKey);
        erasedCount++;
      } else if (isErasedKey) {
        writeLine(unattributed, presentKey);
        unattributedCount++;
      } else {
        writeLine(deletes, presentKey);
      }
      deleteCount++;
    } else {
      if (isRewritten) {
        writeLine(rewritten, row);
        rewrittenCount++;
      }
      // An upsert would keep the stored spelling of the key.
      if (isPresent && isRespelled) {
        writeLine(deletes, presentKey);
      }
      if (!isRewritten || isRespelled) {
        writeLine(upserts, row);
      }
      updateCount += isPresent ? 1 : 0;
      insertCount += isPresent ? 0 : 1;
    }
  }

  private boolean namesErasedPerson(ObjectNode row) {
    for (MappedColumn mapped : mapping.columns()) {
      String value = row.path(mapped.field().name()).asText("");
      for (Map.Entry<SubjectNames.Kind, List<String>> names : personColumnNames.entrySet()) {
        if ((names.getValue().contains(mapped.column().name())
                || isRenamedIdentifier(mapped, names.getKey()))
            && !erasureLog.findRequests(names.getKey(), value).isEmpty()) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Whether {@code mapped} may hold identifiers of {@code kind} under a name that a query gave it.
   */
  private boolean isRenamedIdentifier(MappedColumn mapped, SubjectNames.Kind kind) {
    return mapping.table().needsReevaluationOnErasure()
        && mapped.isKey()
        && mapped.column().type() == ColumnType.STRING
        && kind != SubjectNames.Kind.SUBSCRIBER_ID;
  }

  private static Optional<String> findProblem(List<MappedColumn> columns, ObjectNode row) {
    for (MappedColumn mapped : columns) {
      DataExtensionField field = mapped.field();
      String value = row.path(field.name()).asText("");
      if (field.isExceededBy(value)) {
        return Optional.of(
            "%s exceeds the field's %d characters".formatted(field.name(), field.maxLength()));
      }
      if (mapped.isKey() && (value.isBlank() || INVALID_KEY_CHARACTER.matcher(value).find())) {
        return Optional.of(
            "the key %s is blank or has a control character".formatted(field.name()));
      }
    }
    return Optional.empty();
  }

  private static ObjectNode formatRow(
      List<MappedColumn> columns, @Nullable Object[] values, int firstIndex) {
    ObjectNode row = Json.MAPPER.createObjectNode();
    for (int index = 0; index < columns.size(); index++) {
      MappedColumn mapped = columns.get(index);
      Object value = values[firstIndex + index];
      row.put(mapped.field().name(), value == null ? null : mapped.formatValue(value));
    }
    return row;
  }

  private static void writeLine(Writer out, ObjectNode row) {
    try {
      out.append(Json.write(row)).append('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
