package dev.longview.service.subject;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.TableDefinition;
import dev.longview.streams.policy.SubjectNames;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A column that holds identifiers of one kind. A subject column can hold two kinds.
 *
 * @param isOwnKey whether a value in it makes the row belong to that key alone
 */
record PersonColumn(String name, Kind kind, boolean isOwnKey) {
  /** Selects the values that SQL's {@code lower} alone does not normalize. */
  private static final String IRREGULAR_TEXT_TEMPLATE =
      "strlen(%1$s) <> length(%1$s) OR %1$s < '!' OR (%1$s)[-1] < '!'";

  private static final Pattern PRINTABLE_ASCII = Pattern.compile("[ -~]+");

  /** No mobile number has fewer digits, and normalization never changes its last ones. */
  private static final int MOBILE_SUFFIX_LENGTH = 7;

  static List<PersonColumn> listAll(TableDefinition table) {
    List<String> ownKeyColumns = SubjectNames.listOwnKeyColumns(table);
    return Stream.of(Kind.values())
        .flatMap(kind ->
            SubjectNames.listColumns(table, kind).stream()
                .map(name -> new PersonColumn(name, kind, ownKeyColumns.contains(name))))
        .toList();
  }

  /** Streams the keys of a row, and its other identifiers if it has no key of its own. */
  static Stream<Identifier> streamOwners(
      List<PersonColumn> columns, UnaryOperator<String> valueByColumnName) {
    Function<PersonColumn, Optional<Identifier>> parser =
        column -> Identifier.parse(column.kind, valueByColumnName.apply(column.name));
    boolean hasOwnKey =
        columns.stream().anyMatch(column -> column.isOwnKey && parser.apply(column).isPresent());
    return columns.stream()
        .filter(column -> !hasOwnKey || column.kind == Kind.KEY)
        .map(parser)
        .flatMap(Optional::stream);
  }

  /** Whether it is a SubscriberKey column, as opposed to a subject column with any other name. */
  boolean isSubscriberKey() {
    return isOwnKey && SubjectNames.findKind(name).isPresent();
  }

  String buildTextExpression() {
    return Sql.quoteIdentifier(name) + "::VARCHAR";
  }

  String buildIdExpression() {
    return "TRY_CAST(%s AS BIGINT)".formatted(Sql.quoteIdentifier(name));
  }

  /**
   * Whether {@link #buildMatchCondition} selects {@code text} by its normalized {@code value}
   * alone.
   */
  boolean isRegularVariant(String text, String value) {
    return kind == Kind.SUBSCRIBER_ID
        || (text.length() == value.length()
            && text.chars().allMatch(character -> character < 0x80));
  }

  /**
   * Tests whether the stored value is a regular variant of one of {@code values}, or one of {@code
   * irregularVariants}.
   */
  String buildMatchCondition(Set<String> values, Collection<String> irregularVariants) {
    return switch (kind) {
      case SUBSCRIBER_ID -> buildExactCondition(values);
      case MOBILE_NUMBER ->
          Conditions.buildOr(buildExactCondition(values), buildExactCondition(irregularVariants));
      case KEY, EMAIL_ADDRESS ->
          Conditions.buildOr(
              buildLowerCaseCondition(values), buildExactCondition(irregularVariants));
    };
  }

  private String buildLowerCaseCondition(Set<String> values) {
    return Conditions.buildIn("lower(" + buildTextExpression() + ")", "VARCHAR", values);
  }

  /** Tests whether the stored value is exactly one of {@code values}. */
  String buildExactCondition(Collection<String> values) {
    return kind == Kind.SUBSCRIBER_ID
        ? Conditions.buildIn(buildIdExpression(), "BIGINT", values)
        : Conditions.buildIn(buildTextExpression(), "VARCHAR", values);
  }

  /**
   * Like {@link #buildCandidateCondition}, but several times as fast for one ASCII key, and it need
   * not select the blank keys. Normalization never turns other text into ASCII text of at least as
   * many bytes, so only a longer value can be an irregular variant. A wildcard in the key only
   * widens the superset.
   */
  String buildNarrowCandidateCondition(Set<String> values) {
    if (kind != Kind.KEY
        || values.size() != 1
        || !PRINTABLE_ASCII.matcher(values.iterator().next()).matches()) {
      return buildCandidateCondition(values);
    }
    String key = values.iterator().next();
    String text = buildTextExpression();
    return "((strlen(%1$s) = %2$d AND %1$s ILIKE %3$s) OR (strlen(%1$s) > %2$d AND (%4$s)))"
        .formatted(
            text, key.length(), Sql.quoteLiteral(key), IRREGULAR_TEXT_TEMPLATE.formatted(text));
  }

  /**
   * Selects a superset of the rows whose normalized value is one of {@code values}. Only Java
   * normalizes, because DuckDB's {@code lower} and {@code trim} differ from it outside ASCII.
   */
  String buildCandidateCondition(Set<String> values) {
    if (values.isEmpty()) {
      return Conditions.FALSE;
    }
    String text = buildTextExpression();
    return switch (kind) {
      case SUBSCRIBER_ID -> buildExactCondition(values);
      case KEY, EMAIL_ADDRESS ->
          Conditions.buildOr(
              buildLowerCaseCondition(values), IRREGULAR_TEXT_TEMPLATE.formatted(text));
      case MOBILE_NUMBER ->
          Conditions.buildIn(
              "right(regexp_replace(%s, '\\(0\\)|\\D', '', 'g'), %d)"
                  .formatted(text, MOBILE_SUFFIX_LENGTH),
              "VARCHAR",
              values.stream()
                  .map(number -> number.substring(number.length() - MOBILE_SUFFIX_LENGTH))
                  .toList());
    };
  }
}
