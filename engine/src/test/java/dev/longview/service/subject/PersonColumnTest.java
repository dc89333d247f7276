package dev.longview.service.subject;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.SubscriberKeys;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class PersonColumnTest {
  private static final PersonColumn KEY_COLUMN = new PersonColumn("SubscriberKey", Kind.KEY, true);

  @Test
  void narrowConditionSelectsEveryVariantOfKey() throws SQLException {
    List<String> storedKeys =
        List.of(
            "kim-1",
            "KIM-1",
            " Kim-1",
            "kim-1\t",
            "\u00a0kim-1",
            "kim-1\u200b",
            "\u212aim-1",
            "k\u0130m-1",
            "ki\u0307m-1",
            "a_b%c",
            "A_B%C ",
            "a\\b",
            "A\\B",
            "o'k",
            "O'K",
            "a b",
            " A B",
            "x;",
            "X\u037e",
            "\u00c9",
            "e\u0301",
            "kim-2",
            "kim-12");
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:")) {
      for (String storedKey : storedKeys) {
        String key = SubscriberKeys.fold(storedKey);
        assertThat(selectCandidates(connection, storedKeys, key)).as(key).contains(storedKey);
      }
      assertThat(selectCandidates(connection, storedKeys, "kim-1"))
          .doesNotContain("kim-2", "kim-12", "\u00c9");
    }
  }

  /** The narrow condition relies on this property of {@link SubscriberKeys#fold}. */
  @Test
  void foldingToAsciiShortensEveryOtherCodePoint() {
    for (int codePoint = 0x80; codePoint <= Character.MAX_CODE_POINT; codePoint++) {
      String text = Character.toString(codePoint);
      String folded = SubscriberKeys.fold(text);
      if (folded.chars().allMatch(character -> character < 0x80)) {
        assertThat(folded.length()).as("U+%04X", codePoint).isLessThan(text.getBytes(UTF_8).length);
      }
    }
  }

  private static List<String> selectCandidates(
      Connection connection, List<String> storedKeys, String key) throws SQLException {
    String query =
        "FROM unnest([%s]) AS stored(SubscriberKey) WHERE %s"
            .formatted(
                storedKeys.stream().map(Sql::quoteLiteral).collect(Collectors.joining(", ")),
                KEY_COLUMN.buildNarrowCandidateCondition(Set.of(key)));
    List<String> candidates = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(query)) {
      while (result.next()) {
        candidates.add(result.getString(1));
      }
    }
    return candidates;
  }
}
