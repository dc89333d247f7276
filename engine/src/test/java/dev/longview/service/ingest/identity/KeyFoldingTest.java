package dev.longview.service.ingest.identity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.SubscriberKeys;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Identity resolution selects rows in SQL and groups them in Java, so both must fold keys alike.
 */
class KeyFoldingTest {
  private static final Map<String, String> FOLDED_KEYS =
      Map.of(
          "Ada-1", "ada-1",
          " A b\t", "a b",
          "ada ", "ada",
          "\uFEFFAda\u00A0\u200B\uDB40\uDC20", "ada",
          "ZOE\u0308", "zo\u00EB",
          "Zo\u00CB", "zo\u00EB",
          "\u0130PEK I\u0307", "ipek i",
          "\u039F\u0394\u039F\u03A3", "\u03BF\u03B4\u03BF\u03C3",
          "\u03BF\u03C2", "\u03BF\u03C3",
          "J\u030C", "\u01F0");

  @Test
  void foldsKeysIdenticallyInJavaAndSql() throws SQLException {
    String sql =
        "SELECT %s FROM (SELECT ?::VARCHAR AS text)"
            .formatted(SubscriberKeys.buildFoldExpression("text"));
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        PreparedStatement statement = connection.prepareStatement(sql)) {
      for (Map.Entry<String, String> entry : FOLDED_KEYS.entrySet()) {
        assertThat(SubscriberKeys.fold(entry.getKey())).isEqualTo(entry.getValue());
        statement.setString(1, entry.getKey());
        try (ResultSet result = statement.executeQuery()) {
          assertThat(result.next()).isTrue();
          assertThat(result.getString(1)).isEqualTo(entry.getValue());
        }
      }
    }
  }
}
