package dev.longview.benchmarks.flink;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.TableEnvironment;

/** Runs SQL statements, one per line, as one job on a local cluster, until the process ends. */
public final class FlinkScript {
  private FlinkScript() {}

  /**
   * The first argument is the path of the script. The others are Flink settings as {@code
   * key=value}.
   */
  public static void main(String[] arguments) throws Exception {
    System.setProperty("org.apache.avro.fastread", "true");
    Configuration settings = new Configuration();
    for (String setting : List.of(arguments).subList(1, arguments.length)) {
      String[] parts = setting.split("=", 2);
      settings.setString(parts[0], parts[1]);
    }
    TableEnvironment tableEnvironment = TableEnvironment.create(settings);
    StatementSet inserts = tableEnvironment.createStatementSet();
    for (String line : Files.readAllLines(Path.of(arguments[0]))) {
      if (line.startsWith("INSERT")) {
        inserts.addInsertSql(line);
      } else {
        tableEnvironment.executeSql(line);
      }
    }
    inserts.execute().await();
  }
}
