package dev.longview.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.cli.output.Terminal;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.KafkaSettings;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.FileSource;
import dev.longview.runtime.config.ServiceSettings;
import dev.longview.server.ScheduledTasks;
import dev.longview.server.Service;
import dev.longview.server.StopSignals;
import dev.longview.server.http.CommandExecutor;
import dev.longview.server.http.WebServer;
import dev.longview.server.remote.ConfigFile;
import dev.longview.service.sink.ConnectionSettingsResolver;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of the commands that run the service. Use it as a {@code @Mixin}. */
final class ServeOptions {
  @Option(
      names = "--port",
      paramLabel = "N",
      description = "The HTTP port; 0 for any free one. Default: service.port, or 8080")
  private @Nullable Integer port;

  @Option(
      names = "--bind",
      paramLabel = "ADDRESS",
      description = "The address to listen on. Default: service.bind, or 127.0.0.1")
  private @Nullable String bindAddress;

  /** Runs the service until a stop signal arrives or this thread is interrupted. */
  void serve(
      HistoryRuntime runtime,
      Terminal terminal,
      ConfigFile config,
      List<FileSource> watchedSources) {
    ServiceSettings settings = runtime.getRuntimeSettings().service();
    if (port != null && (port < 0 || port > 65_535)) {
      throw new InvalidInputException("--port must be from 0 to 65535.");
    }
    CountDownLatch stopLatch = new CountDownLatch(1);
    try (StopSignals _ = new StopSignals(stopLatch::countDown);
        Service service =
            new Service(
                runtime,
                Objects.requireNonNullElse(bindAddress, settings.bindAddress()),
                Objects.requireNonNullElse(port, settings.port()),
                config,
                createCommandExecutor(runtime, config),
                ScheduledTasks.of(runtime, watchedSources))) {
      terminal.err().println("Starting, on " + service.getWebServer().getUrl());
      URI registryUrl = runtime.getKafkaRuntime().serveRegistry();
      service.serve(
          stopLatch,
          () -> printStartupBanner(runtime, service.getWebServer(), registryUrl, terminal));
      terminal.err().println("Stopping.");
    } catch (InterruptedException e) {
      terminal.err().println("Stopping.");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static CommandExecutor createCommandExecutor(HistoryRuntime runtime, ConfigFile config) {
    return (invocation, in, out, err) ->
        LongviewCommand.execute(
            new Terminal(
                in,
                new PrintStream(new BufferedOutputStream(out, 1 << 16), false, UTF_8),
                new PrintStream(err, true, UTF_8),
                invocation.workingDirectory(),
                invocation.environment(),
                invocation.interactive(),
                invocation.user()),
            runtime,
            config,
            invocation.arguments().toArray(String[]::new));
  }

  private static void printStartupBanner(
      HistoryRuntime runtime, WebServer web, URI registryUrl, Terminal terminal) {
    KafkaSettings kafka = runtime.getSettings().kafka();
    String brokers =
        kafka.isEmbedded()
            ? "%s (`longview --data %s client-config --client kcat` prints the credentials)"
                .formatted(
                    new ConnectionSettingsResolver(runtime)
                        .loadClientConfig()
                        .getBootstrapServers(),
                    runtime.getDataDirectory().getRoot())
            : kafka.clientProperties().get(KafkaSettings.BOOTSTRAP_SERVERS);
    // Non-interactive output goes to a log, so omit the sign-in link: its token authorizes erasure.
    String pageLink =
        terminal.interactive()
            ? web.createSignInLink()
            : "%s (`longview --data %s page` prints a link that signs you in)"
                .formatted(web.getUrl(), runtime.getDataDirectory().getRoot());
    terminal
        .err()
        .printf(
            """
            Longview is ready.
              Page             %s
              Kafka            %s
              Schema registry  %s
              Input topics     %s
            """,
            pageLink,
            brokers,
            registryUrl,
            runtime.getKafkaRuntime().getKafkaClients().getTopics().getInputTopic("TABLE"));
  }
}
