package dev.longview.streams.deserialization;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.LongviewException;
import dev.longview.schema.parse.FieldNames;
import dev.longview.schema.parse.ParsedRecord;
import dev.longview.schema.parse.RecordKind;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.Topics;
import java.time.Instant;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;

/**
 * Builds the content of a dead letter: the record itself, and the text of every value that can be
 * read from it. A tombstone's content is its key. Not thread-safe.
 */
public final class RejectionBuilder {
  /** Matches a name and an integer, as in {@code "id": 5}, {@code id='5'} or a union in JSON. */
  private static final Pattern NAME_VALUE_PAIR =
      Pattern.compile(
          "\\b(?<name>\\w{1,64}+)[\"'\\\\ ]{0,4}+[:=]\\s{0,9}+(\\{\\s?\"\\w{1,9}+\":\\s?)?[\"'\\\\]{0,2}+(?<value>\\d{1,19}+)(?![\\w@.-])");

  private final TableDefinition table;
  private final FieldNames fieldNames;
  private final RecordDecoder rowDecoder;
  private final RecordDecoder valueTextDecoder;
  private final RecordDecoder keyTextDecoder;

  public RejectionBuilder(
      TableDefinition table, Topics topics, SchemaRegistry registry, ZoneId zone) {
    this.table = table;
    fieldNames = new FieldNames(table);
    rowDecoder = RecordDecoder.createForValues(table, topics, registry, zone);
    valueTextDecoder = RecordDecoder.createForValues(toTextTable(table), topics, registry, zone);
    keyTextDecoder = RecordDecoder.createForKeys(toTextTable(table), topics, registry, zone);
  }

  /**
   * Describes {@code record} and its position.
   *
   * @throws LongviewException if the schema registry is unavailable
   */
  public Rejection buildRejection(ConsumerRecord<byte[], byte[]> record, String reason) {
    Map<String, String> fields = new LinkedHashMap<>();
    byte[] content = record.value();
    boolean isTombstone =
        content == null || readValue(content, record.headers(), fields) == RecordKind.TOMBSTONE;
    if (isTombstone && record.key() != null) {
      content = record.key();
      addFields(keyTextDecoder.decodeValidValues(content, record.headers()), fields);
    }
    String raw = null;
    if (content != null) {
      raw = new String(content, Utf8.isValid(content, 0, content.length) ? UTF_8 : ISO_8859_1);
      addPersonFields(raw, fields);
    }
    return new Rejection(
        table.name(),
        record.topic() + "-" + record.partition(),
        record.offset(),
        reason,
        fields,
        raw);
  }

  /**
   * A valid timestamp is written in ISO 8601, so that the corrected row can be loaded from a file.
   */
  private RecordKind readValue(byte[] value, Headers headers, Map<String, String> fields) {
    addFields(valueTextDecoder.decodeValidValues(value, headers), fields);
    ParsedRecord typedRecord = rowDecoder.decodeValidValues(value, headers);
    typedRecord
        .getRow()
        .toMap()
        .forEach((name, typedValue) -> {
          if (typedValue instanceof Instant) {
            fields.put(name, typedValue.toString());
          }
        });
    return typedRecord.getKind();
  }

  private static void addFields(ParsedRecord textRecord, Map<String, String> fields) {
    textRecord.getRow().toMap().forEach((name, text) -> fields.put(name, text.toString()));
  }

  /**
   * Erasure matches a short number only in the subject column or SubscriberID, so these are also
   * searched for in text that can't be parsed.
   */
  private void addPersonFields(String raw, Map<String, String> fields) {
    for (Matcher pair = NAME_VALUE_PAIR.matcher(raw); pair.find(); ) {
      FieldNames.Match match = fieldNames.findColumn(pair.group("name"));
      String name = match == null ? "" : table.columns().get(match.column()).name();
      if (name.equals(table.subject()) || name.equals(BuiltInTables.SUBSCRIBER_ID)) {
        fields.putIfAbsent(name, pair.group("value"));
      }
    }
  }

  /** Returns {@code table} with optional text columns, which accept values of any type. */
  private static TableDefinition toTextTable(TableDefinition table) {
    List<Column> columns =
        table.listVisibleColumns().stream()
            .map(column -> Column.optional(column.name(), ColumnType.STRING))
            .toList();
    return TableDefinition.of(table.name(), columns, List.of(), MergeRule.LAST_LOADED);
  }
}
