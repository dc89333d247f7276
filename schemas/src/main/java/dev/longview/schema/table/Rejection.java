package dev.longview.schema.table;

import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A rejected row, with its original text.
 *
 * @param source the file, or the topic and partition
 * @param line the line number in the file, or the offset in the partition
 * @param fields the row's text by column name, so that it can be corrected and reloaded
 * @param raw a producer's record, or a file's row that could not be split into fields
 */
public record Rejection(
    String table,
    String source,
    long line,
    String reason,
    Map<String, String> fields,
    @Nullable String raw) {

  private static final Pattern SHORT_NUMBER = Pattern.compile("\\d{1,4}");

  /**
   * Returns every token of the row that could identify a person, in any field, since a malformed
   * row may be split incorrectly. Numbers of up to 4 digits are excluded, except in {@code
   * subjectColumn}, because they are far more likely to be a ListID or a BatchID.
   */
  public Stream<String> extractSubjectCandidates(@Nullable String subjectColumn) {
    String subject = subjectColumn == null ? null : fields.get(subjectColumn);
    Stream<String> rawTokens =
        raw == null ? Stream.empty() : RawTokens.extractTokens(raw, fields.isEmpty());
    Stream<String> tokens =
        Stream.concat(fields.values().stream(), rawTokens)
            .map(String::strip)
            .filter(SHORT_NUMBER.asMatchPredicate().negate());
    return Stream.concat(Stream.ofNullable(subject).map(String::strip), tokens);
  }
}
