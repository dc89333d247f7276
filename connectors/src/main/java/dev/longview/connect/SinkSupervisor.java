package dev.longview.connect;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Restarts failed sinks. Connect never restarts them automatically, even after an outage ends. */
public final class SinkSupervisor {
  private static final Duration REPORT_INTERVAL = Duration.ofMinutes(10);

  private final ConnectApi api;
  private final List<String> connectorNames;
  private final Consumer<String> messageConsumer;
  private final BiConsumer<String, String> failureListener;
  private final Map<String, Instant> reportTimesByMessage = new HashMap<>();

  /** {@code failureListener} receives the name of a sink and the cause, at each failure. */
  public SinkSupervisor(
      ConnectApi api,
      List<String> connectorNames,
      Consumer<String> messageConsumer,
      BiConsumer<String, String> failureListener) {
    this.failureListener = failureListener;
    this.api = api;
    this.connectorNames = List.copyOf(connectorNames);
    this.messageConsumer = messageConsumer;
  }

  public void restartFailedSinks() {
    Instant expiryCutoff = Instant.now().minus(REPORT_INTERVAL);
    reportTimesByMessage.values().removeIf(expiryCutoff::isAfter);
    for (String name : connectorNames) {
      api.fetchStatus(name).failure().ifPresent(cause -> restartSink(name, cause));
    }
  }

  private void restartSink(String name, String cause) {
    String message = "Sink " + name + " failed, and is restarted until it works: " + cause;
    if (reportTimesByMessage.putIfAbsent(message, Instant.now()) == null) {
      messageConsumer.accept(message);
    }
    failureListener.accept(name, cause);
    api.restartFailedTasks(name);
  }
}
