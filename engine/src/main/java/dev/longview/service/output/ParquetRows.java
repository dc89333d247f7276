package dev.longview.service.output;

import dev.longview.readmodel.RowSize;
import dev.longview.readmodel.Rows;
import dev.longview.readmodel.duckdb.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.common.utils.Utils;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;

/** Writes rows to a Parquet file, by staging their text in a temporary DuckDB database. */
final class ParquetRows {
  private static final Pattern PRESERVED_TYPES =
      Pattern.compile(
          "BOOLEAN|U?(TINY|SMALL|BIG)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL[(\\d, )]*|DATE|TIMESTAMP[\\w ]*");

  private ParquetRows() {}

  static long write(Path file, ValueFormatter valueFormatter, Rows rows) throws IOException {
    List<Rows.Field> fields = rows.getFields();
    List<String> columnNames = fields.stream().map(Rows.Field::name).toList();
    String selectList =
        fields.stream().map(ParquetRows::buildCastExpression).collect(Collectors.joining(", "));
    Path spillDirectory = Files.createTempDirectory(file.toAbsolutePath().getParent(), ".longview");
    Properties settings = new Properties();
    settings.put("memory_limit", "500MB");
    settings.put("temp_directory", spillDirectory.toString());
    try (DuckDBConnection connection =
            DriverManager.getConnection("jdbc:duckdb:", settings).unwrap(DuckDBConnection.class);
        Statement statement = connection.createStatement()) {
      statement.execute(
          "CREATE TABLE texts (" + Sql.formatEach(columnNames, "%s VARCHAR", ", ") + ")");
      try (DuckDBAppender appender = connection.createAppender("texts")) {
        @Nullable Object[] values = new Object[fields.size()];
        long bufferedBytes = 0;
        while (rows.next(values)) {
          appender.beginRow();
          for (Object value : values) {
            appender.append(value == null ? null : valueFormatter.formatValue(value));
          }
          appender.endRow();
          bufferedBytes += RowSize.estimateBytes(values);
          if (bufferedBytes >= RowSize.MAX_BUFFER_BYTES) {
            appender.flush();
            bufferedBytes = 0;
          }
        }
        appender.flush();
      }
      return statement.executeLargeUpdate(
          "COPY (SELECT %s FROM texts) TO %s (FORMAT parquet, COMPRESSION zstd)"
              .formatted(selectList, Sql.quoteLiteral(file.toAbsolutePath())));
    } catch (SQLException e) {
      throw new IOException(e.getMessage(), e);
    } finally {
      Utils.delete(spillDirectory.toFile());
    }
  }

  private static String buildCastExpression(Rows.Field field) {
    String type = field.type().equals("HUGEINT") ? "DECIMAL(38, 0)" : field.type();
    return "%1$s::%2$s AS %1$s"
        .formatted(
            Sql.quoteIdentifier(field.name()),
            PRESERVED_TYPES.matcher(type).matches() ? type : "VARCHAR");
  }
}
