package dev.longview.server.http;

import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.server.remote.ServiceClient;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import io.javalin.util.JavalinException;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jetty.server.handler.GracefulHandler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The service's HTTP server: REST API, web page, health checks, metrics and owner commands. */
public final class WebServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WebServer.class);
  private static final Duration GRACEFUL_SHUTDOWN_TIMEOUT = Duration.ofSeconds(10);
  private static final Map<String, String> SECURITY_HEADERS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
              + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
              + " require-trusted-types-for 'script'",
          "X-Content-Type-Options",
          "nosniff",
          "Referrer-Policy",
          "no-referrer",
          "Cache-Control",
          "no-store");

  private final AccessControl accessControl;
  private final InetAddress address;
  private final Javalin server;

  /** Starts listening. A {@code port} of 0 selects any free port. */
  public WebServer(
      HistoryRuntime runtime,
      String bindAddress,
      int port,
      CommandExecutor executor,
      Probes probes) {
    accessControl = new AccessControl(runtime.getRuntimeSettings().service(), runtime.getClock());
    server =
        Javalin.create(config -> {
          configureServer(config);
          registerFiltersAndErrorHandlers(config.routes);
          registerMonitoringRoutes(config.routes, probes);
          registerOwnerRoutes(config.routes, new OwnerCommands(executor));
          new RestApi(runtime, accessControl).registerRoutes(config.routes);
          PageResources.register(config, SECURITY_HEADERS);
        });
    try {
      address = InetAddress.getByName(bindAddress);
      server.start(address.getHostAddress(), port);
    } catch (UnknownHostException | JavalinException e) {
      throw new LongviewException(
          ("Can't listen on %s, port %d. Another program may have the port, or the address may"
                  + " not be this machine's. Choose another with --port or --bind.")
              .formatted(bindAddress, port),
          e);
    }
  }

  /** Returns the URL at which local clients reach the service. */
  public URI getUrl() {
    InetAddress local = address.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : address;
    try {
      return new URI("http", null, local.getHostAddress(), server.port(), "/", null, null);
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  public String getOwnerToken() {
    return accessControl.getOwnerToken();
  }

  /**
   * Creates a sign-in link. The token is in the URL fragment, which browsers don't send, so it
   * appears in no log.
   */
  public String createSignInLink() {
    return getUrl() + "#token=" + accessControl.createLinkToken();
  }

  private static void configureServer(JavalinConfig config) {
    config.startup.showJavalinBanner = false;
    config.startup.showOldJavalinVersionWarning = false;
    config.startup.startupWatcherEnabled = false;
    config.http.prefer405over404 = true;
    config.http.compressionStrategy = CompressionStrategy.NONE;
    config.jetty.modifyServer(jetty -> {
      jetty.insertHandler(new GracefulHandler());
      jetty.setStopTimeout(GRACEFUL_SHUTDOWN_TIMEOUT.toMillis());
    });
  }

  private void registerFiltersAndErrorHandlers(RoutesConfig routes) {
    routes.before(request -> {
      SECURITY_HEADERS.forEach(request::header);
      if (!request.path().startsWith("/health/")) {
        accessControl.checkHost(request);
      }
    });
    routes.exception(
        HttpResponseException.class,
        (e, request) -> ErrorBody.of(String.valueOf(e.getMessage())).send(request, e.getStatus()));
    routes.exception(
        Exception.class,
        (e, request) -> {
          // Neither the path nor the message is logged, since they may identify a subscriber.
          LOG.warn("A request failed with {}", e.getClass().getName());
          LOG.debug("The request's failure", e);
          ErrorBody.of("The service couldn't answer. Try again, and see its log.")
              .send(request, 500);
        });
  }

  private static void registerMonitoringRoutes(RoutesConfig routes, Probes probes) {
    routes.get(
        "/health/live",
        request -> sendHealthResponse(request, probes.findLivenessFailure(), "live"));
    routes.get(
        "/health/ready",
        request -> sendHealthResponse(request, probes.findReadinessFailure(), "ready"));
    routes.get(
        "/metrics",
        request ->
            request
                .contentType("text/plain; version=0.0.4; charset=utf-8")
                .result(probes.scrapeMetrics()));
  }

  private void registerOwnerRoutes(RoutesConfig routes, OwnerCommands commands) {
    routes.before("/owner/*", accessControl::requireOwner);
    routes.post(ServiceClient.COMMANDS_PATH, commands::runCommand);
    routes.post(ServiceClient.INPUTS_PATH + "{name}", commands::receiveInput);
    routes.post(ServiceClient.LINKS_PATH, request -> request.result(createSignInLink()));
  }

  private static void sendHealthResponse(
      Context request, Optional<String> problem, String healthyMessage) {
    request.status(problem.isEmpty() ? HttpStatus.OK : HttpStatus.SERVICE_UNAVAILABLE);
    request.result(problem.orElse(healthyMessage) + "\n");
  }

  @Override
  public void close() {
    try {
      server.stop();
    } catch (JavalinException e) {
      LOG.warn("Stopped with requests unanswered. Run those commands again to finish them.");
    }
  }
}
