package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.embedded.Ports;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** A durable PostgreSQL cluster in a temporary directory, on a free loopback port. */
final class PostgresServer implements AutoCloseable {
  static final String USER = "bench";

  private static final boolean IS_ROOT = "root".equals(System.getProperty("user.name"));
  private static final String UNPRIVILEGED_USER = "nobody";
  private static final Path DEBIAN_BIN_DIRECTORY = Path.of("/usr/lib/postgresql/15/bin");
  private static final List<String> SERVER_SETTINGS =
      List.of(
          "shared_buffers=2GB",
          "work_mem=512MB",
          "temp_buffers=512MB",
          "maintenance_work_mem=1GB",
          "effective_cache_size=8GB",
          "max_wal_size=16GB",
          "checkpoint_timeout=30min",
          "wal_buffers=64MB",
          "wal_level=minimal",
          "max_wal_senders=0",
          "random_page_cost=1.1");

  private final BenchmarkContext context;
  private final TempDirectory directory;
  private final String port = Integer.toString(Ports.findFree());
  private final String password = UUID.randomUUID().toString();
  private final ChildProcess server;

  PostgresServer(BenchmarkContext context) throws Exception {
    this.context = context;
    directory = context.createTempDirectory();
    Path passwordFile = Files.writeString(directory.resolve("password"), password);
    if (IS_ROOT) {
      Files.setOwner(
          passwordFile,
          passwordFile
              .getFileSystem()
              .getUserPrincipalLookupService()
              .lookupPrincipalByName(UNPRIVILEGED_USER));
      Files.setOwner(directory.path(), Files.getOwner(passwordFile));
    }
    startProgram(
            true,
            "initdb",
            List.of(
                "--username=" + USER,
                "--pwfile=password",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--no-locale"))
        .awaitExit();
    List<String> arguments =
        new ArrayList<>(List.of("-h", "127.0.0.1", "--unix_socket_directories="));
    SERVER_SETTINGS.forEach(setting -> arguments.add("--" + setting));
    server = startProgram(true, "postgres", arguments);
    server.waitUntil(() ->
        server.readLog().stream().anyMatch(line -> line.contains("ready to accept connections")));
  }

  String getJdbcUrl() {
    return "jdbc:postgresql://127.0.0.1:" + port + "/postgres";
  }

  String getPassword() {
    return password;
  }

  /**
   * Starts a psql session that executes {@code statements} in order, and prints their rows as CSV.
   */
  ChildProcess startSession(List<String> statements) throws IOException {
    List<String> arguments =
        new ArrayList<>(
            List.of("-XqAt", "-F,", "-v", "ON_ERROR_STOP=1", "-c", PortableSql.SET_ZONE));
    statements.forEach(statement -> arguments.addAll(List.of("-c", statement)));
    return startProgram(false, "psql", arguments);
  }

  private ChildProcess startProgram(boolean asOwner, String program, List<String> arguments)
      throws IOException {
    ProcessBuilder process =
        new ProcessBuilder(new ArrayList<String>()).directory(directory.path().toFile());
    if (IS_ROOT && asOwner) {
      // PostgreSQL refuses to run as root.
      process
          .command()
          .addAll(
              List.of("setpriv", "--reuid", UNPRIVILEGED_USER, "--regid=65534", "--clear-groups"));
    }
    process.command().add(resolveExecutable(program).toString());
    process.command().addAll(arguments);
    process.environment().keySet().removeIf(name -> name.startsWith("PG"));
    process
        .environment()
        .putAll(
            Map.of(
                "PGDATA",
                directory.resolve("data").toString(),
                "PGHOST",
                "127.0.0.1",
                "PGPORT",
                port,
                "PGUSER",
                USER,
                "PGPASSWORD",
                password,
                "PGDATABASE",
                "postgres"));
    return context.startProcess(program, process);
  }

  private static Path resolveExecutable(String program) {
    return Stream.concat(
            Stream.of(DEBIAN_BIN_DIRECTORY),
            Stream.of(System.getenv("PATH").split(File.pathSeparator)).map(Path::of))
        .map(binDirectory -> binDirectory.resolve(program))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(() ->
            new InvalidInputException(
                "PostgreSQL's " + program + " is not on the path. Install it, or use --only."));
  }

  @Override
  public void close() throws IOException, InterruptedException {
    if (Files.exists(directory.resolve("data/postmaster.pid"))) {
      // A clean shutdown would first flush data that is about to be deleted.
      startProgram(true, "pg_ctl", List.of("stop", "--mode=immediate")).awaitExit();
    }
    server.stop();
    directory.close();
  }
}
