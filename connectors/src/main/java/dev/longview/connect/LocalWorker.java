package dev.longview.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * A standalone Connect worker in a child process, listening on loopback, with Debezium's JDBC sink
 * and the converter on its plugin path. It is stateless: a sink's progress is stored in the offsets
 * of its consumer group.
 */
public final class LocalWorker implements AutoCloseable {
  private static final String BYTE_ARRAY_CONVERTER =
      "org.apache.kafka.connect.converters.ByteArrayConverter";
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(10);
  private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(20);

  private final Process process;
  private final URI url;
  private final String userInfo;
  private volatile boolean closed;

  private LocalWorker(Process process, URI url, String userInfo) {
    this.userInfo = userInfo;
    this.process = process;
    this.url = url;
  }

  /**
   * Starts the worker, and returns once its REST API responds.
   *
   * @param installDirectory the directory that Longview is installed in
   * @param kafkaProperties the connection properties for Kafka clients
   * @param secrets the environment variables that connectors may reference as {@code ${env:NAME}}
   */
  public static LocalWorker start(
      Path installDirectory,
      int port,
      Map<String, String> kafkaProperties,
      Map<String, String> secrets) {
    URI url = URI.create("http://127.0.0.1:" + port);
    byte[] password = new byte[24];
    new SecureRandom().nextBytes(password);
    String userInfo = "longview:" + HexFormat.of().formatHex(password);
    try {
      ProcessBuilder builder = new ProcessBuilder(buildCommand(installDirectory));
      builder.environment().putAll(secrets);
      Process process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
      Writer input = process.outputWriter(UTF_8);
      input.write(
          Json.write(buildWorkerConfig(installDirectory, url, userInfo, kafkaProperties)) + "\n");
      input.flush();
      String firstOutputLine = process.inputReader(UTF_8).readLine();
      if (!url.toString().equals(firstOutputLine)) {
        process.destroyForcibly();
        throw new LongviewException(
            "The Connect worker didn't start on port %d: %s"
                .formatted(
                    port, Objects.requireNonNullElse(firstOutputLine, "it produced no output.")));
      }
      return new LocalWorker(process, url, userInfo);
    } catch (IOException e) {
      throw new LongviewException("Can't start the Connect worker: " + e, e);
    }
  }

  public URI getUrl() {
    return url;
  }

  /**
   * The {@code USER:PASSWORD} that the REST API requires. It is generated at each start, so it is
   * useless to a process that binds the port after this worker has stopped.
   */
  public String getUserInfo() {
    return userInfo;
  }

  /**
   * Runs {@code healthCheck} every {@link #CHECK_INTERVAL}, until the worker is closed or this JVM
   * shuts down.
   *
   * @throws LongviewException if the worker process exits unexpectedly
   */
  public void supervise(Runnable healthCheck) throws InterruptedException {
    Runtime.getRuntime().addShutdownHook(new Thread(this::close, "longview-stop-worker"));
    try {
      while (!process.waitFor(CHECK_INTERVAL)) {
        healthCheck.run();
      }
      throw new LongviewException(
          "The Connect worker exited with status " + process.exitValue() + ". Start it again.");
    } catch (LongviewException e) {
      if (!closed) {
        throw e;
      }
    }
  }

  @Override
  public void close() {
    closed = true;
    process.destroy();
    process
        .onExit()
        .completeOnTimeout(process, SHUTDOWN_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
        .join()
        .destroyForcibly();
  }

  private static List<String> buildCommand(Path installDirectory) {
    String classPath = installDirectory.resolve("connect/worker") + File.separator + "*";
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    // Pass this JVM's system properties (trust stores, proxies, log levels) to the worker.
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(argument -> argument.startsWith("-D"))
        .forEach(command::add);
    // The launcher's settings also suit the worker, which allocates several kB for each record.
    command.add("@" + installDirectory.resolve("conf/memory.options"));
    command.add("@" + installDirectory.resolve("conf/compiler.options"));
    // The JVM logs its warnings to standard output, whose first line must be the worker's URL.
    command.addAll(List.of("-Xlog:disable", "-XX:+IgnoreUnrecognizedVMOptions"));
    command.addAll(List.of("-XX:+ExitOnOutOfMemoryError", "-cp", classPath));
    command.addAll(
        List.of("--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow"));
    command.add("dev.longview.worker.Worker");
    return command;
  }

  private static Map<String, String> buildWorkerConfig(
      Path installDirectory, URI url, String userInfo, Map<String, String> kafkaProperties) {
    Map<String, String> settings = new HashMap<>();
    for (String clientPrefix : List.of("", "consumer.", "producer.", "admin.")) {
      kafkaProperties.forEach((key, value) -> settings.put(clientPrefix + key, value));
    }
    settings.put("consumer.allow.auto.create.topics", "false");
    settings.put("listeners", url.toString());
    settings.put("rest.extension.classes", "dev.longview.worker.LoopbackGuard");
    settings.put("longview.api.user.info", userInfo);
    settings.put("plugin.path", installDirectory.resolve("connect/plugins").toString());
    settings.put("plugin.discovery", "service_load");
    settings.put("config.providers", "env");
    settings.put(
        "config.providers.env.class",
        "org.apache.kafka.common.config.provider.EnvVarConfigProvider");
    settings.put("config.providers.env.param.allowlist.pattern", "LONGVIEW_SINK_.*");
    settings.put("offset.flush.interval.ms", "2000");
    // Required, but unused: each sink sets its own converters, and only source connectors use the
    // offset file.
    settings.put("key.converter", BYTE_ARRAY_CONVERTER);
    settings.put("value.converter", BYTE_ARRAY_CONVERTER);
    settings.put(
        "offset.storage.file.filename", installDirectory.resolve("connect/offsets").toString());
    return settings;
  }
}
