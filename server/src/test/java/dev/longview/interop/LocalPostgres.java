package dev.longview.interop;

import dev.longview.embedded.Ports;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** A temporary PostgreSQL server on a free loopback port. */
final class LocalPostgres implements AutoCloseable {
  private static final boolean IS_ROOT = "root".equals(System.getProperty("user.name"));
  private static final String UNPRIVILEGED_USER = "nobody";

  private final Path binDirectory =
      TestEnvironment.findProgram("initdb", listDebianBinDirectories()).getParent();
  private final int port = Ports.findFree();
  private final Postgres client =
      new Postgres(
          "jdbc:postgresql://127.0.0.1:" + port + "/postgres",
          "test",
          UUID.randomUUID().toString());
  private final Path directory = createWorkingDirectory();
  private final TestProcess server;

  LocalPostgres() {
    startProgram(
            "initdb",
            "--username=test --pwfile=password --auth=scram-sha-256 -E UTF8 --no-locale -N")
        .awaitSuccess();
    server =
        startProgram(
            "postgres",
            "-F -h 127.0.0.1 -p %d --unix_socket_directories= --timezone=%s"
                .formatted(port, Postgres.SERVER_ZONE));
    server.awaitReady(() -> client.queryRows("SELECT 1").size() == 1);
  }

  Postgres getClient() {
    return client;
  }

  @Override
  public void close() {
    try {
      // SIGTERM alone would wait for every client to disconnect.
      startProgram("pg_ctl", "stop --mode=immediate").awaitSuccess();
      server.close();
      Utils.delete(directory.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private TestProcess startProgram(String program, String arguments) {
    List<String> command = new ArrayList<>();
    if (IS_ROOT) {
      // PostgreSQL refuses to run as root.
      command.addAll(
          List.of("setpriv", "--reuid", UNPRIVILEGED_USER, "--regid=65534", "--clear-groups"));
    }
    command.add(binDirectory.resolve(program).toString());
    command.addAll(List.of(arguments.split(" ")));
    return new TestProcess(
        directory, Map.of("PGDATA", directory.resolve("data").toString()), command);
  }

  // Not inside the test's temporary directory, which only the test's user can access.
  private Path createWorkingDirectory() {
    try {
      Path workingDirectory = Files.createTempDirectory("longview-postgres");
      Path passwordFile =
          Files.writeString(workingDirectory.resolve("password"), client.password());
      if (IS_ROOT) {
        var users = workingDirectory.getFileSystem().getUserPrincipalLookupService();
        Files.setOwner(workingDirectory, users.lookupPrincipalByName(UNPRIVILEGED_USER));
        Files.setOwner(passwordFile, Files.getOwner(workingDirectory));
      }
      return workingDirectory;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns Debian's PostgreSQL bin directories, which are not on the PATH. */
  private static List<Path> listDebianBinDirectories() {
    File[] versions = new File("/usr/lib/postgresql").listFiles();
    return versions == null
        ? List.of()
        : Stream.of(versions).map(version -> version.toPath().resolve("bin")).toList();
  }
}
