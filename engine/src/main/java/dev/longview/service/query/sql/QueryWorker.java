package dev.longview.service.query.sql;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.Rows;
import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.readmodel.duckdb.Sql;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import org.duckdb.DuckDBDriver;

/**
 * The main class of a {@link QueryProcess}. It handles one request in an in-memory DuckDB that can
 * access only the request's directory.
 */
public final class QueryWorker {
  static final String REQUEST_FILE = "request";
  static final String RESPONSE_FILE = "response";
  static final String RESULT_FILE = "result";

  sealed interface Request extends Serializable {}

  /** Its response is a {@link ParsedQuery}. */
  record Parse(String text) implements Request {}

  /** Its response is the row count. The result is Parquet, or else a {@link RowSpool}. */
  record Execute(List<String> setupStatements, String createResultStatement, boolean parquet)
      implements Request {}

  /** The response to a request that failed. */
  record Failure(String message, boolean invalidInput) implements Serializable {}

  private QueryWorker() {}

  /** Runs one query. The only argument is the request's directory. */
  public static void main(String[] arguments) throws IOException, ClassNotFoundException {
    Thread.ofPlatform().daemon().start(QueryWorker::haltWhenParentExits);
    raiseOomScore();
    Path directory = Path.of(arguments[0]);
    Object response;
    try (ObjectInputStream input = RowSpool.openInput(directory.resolve(REQUEST_FILE))) {
      response = handleRequest((Request) input.readObject(), connect(directory), directory);
    } catch (SQLException e) {
      response = toFailure(QueryLimits.explainFailure(String.valueOf(e.getMessage())));
    } catch (QueryException e) {
      response = toFailure(QueryLimits.explainFailure(e.getReason()));
    } catch (LongviewException e) {
      response = toFailure(e);
    }
    try (ObjectOutputStream output = RowSpool.openOutput(directory.resolve(RESPONSE_FILE))) {
      output.writeObject(response);
    }
    Runtime.getRuntime().halt(0);
  }

  private static Failure toFailure(LongviewException error) {
    return new Failure(
        QueryLimits.truncateMessage(String.valueOf(error.getMessage())),
        error instanceof InvalidInputException);
  }

  private static Object handleRequest(Request request, Connection connection, Path directory)
      throws SQLException, IOException {
    return switch (request) {
      case Parse(String text) ->
          ParsedQuery.parse(text, sql -> Optional.of(serializeSql(connection, sql))).orElseThrow();
      case Execute execute -> executeQuery(execute, connection, directory.resolve(RESULT_FILE));
    };
  }

  private static String serializeSql(Connection connection, String sql) {
    try (PreparedStatement statement = connection.prepareStatement(ParsedQuery.SERIALIZE_SQL)) {
      statement.setString(1, sql);
      try (ResultSet result = statement.executeQuery()) {
        result.next();
        return result.getString(1);
      }
    } catch (SQLException e) {
      throw new QueryException(e);
    }
  }

  private static long executeQuery(Execute request, Connection connection, Path resultFile)
      throws SQLException, IOException {
    try (Statement statement = connection.createStatement()) {
      for (String setup : request.setupStatements()) {
        statement.execute(setup);
      }
      statement.execute("SET lock_configuration = true");
      statement.execute(request.createResultStatement());
      if (request.parquet()) {
        return statement.executeLargeUpdate(
            "COPY (%s) TO %s (FORMAT parquet, COMPRESSION zstd)"
                .formatted(ResultTable.QUERY, Sql.quoteLiteral(resultFile)));
      }
      try (ResultSet result = statement.executeQuery(ResultTable.QUERY)) {
        return RowSpool.writeRows(Rows.of(result), resultFile);
      }
    }
  }

  private static Connection connect(Path directory) throws SQLException {
    Properties settings = new Properties();
    settings.put(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    settings.put("memory_limit", "1200MB");
    settings.put("temp_directory", directory.resolve("spill").toString());
    settings.put("max_temp_directory_size", "20GB");
    settings.put("autoinstall_known_extensions", "false");
    settings.put("autoload_known_extensions", "false");
    Connection connection = DriverManager.getConnection("jdbc:duckdb:", settings);
    try (Statement statement = connection.createStatement()) {
      statement.execute("SET allowed_directories = [" + Sql.quoteLiteral(directory) + "]");
      statement.execute("SET enable_external_access = false");
    }
    return connection;
  }

  /** The parent holds the other end of standard input, and writes nothing to it. */
  private static void haltWhenParentExits() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException _) {
      // A broken pipe also means that the parent has exited.
    }
    Runtime.getRuntime().halt(1);
  }

  /** If the machine runs out of memory first, Linux then kills this process and not its parent. */
  private static void raiseOomScore() {
    try {
      Files.writeString(Path.of("/proc/self/oom_score_adj"), "1000", StandardOpenOption.WRITE);
    } catch (IOException _) {
      // Other systems have no such file. The parent's memory limit applies in any case.
    }
  }
}
