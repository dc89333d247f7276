package dev.longview.server.http;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.longview.common.json.Json;
import dev.longview.runtime.DataDirectory;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.Role;
import dev.longview.schema.table.Column;
import dev.longview.server.http.route.Caller;
import dev.longview.server.http.route.Route;
import dev.longview.server.http.route.Routes;
import dev.longview.service.output.ValueFormatter;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Header;
import io.javalin.http.TooManyRequestsResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Semaphore;

/** Serves {@code /api}: authorizes each request, and limits how many run at once. */
final class RestApi {
  private static final int MAX_CONCURRENT_REQUESTS = 16;

  private final HistoryRuntime runtime;
  private final AccessControl accessControl;
  private final Semaphore permits = new Semaphore(MAX_CONCURRENT_REQUESTS);

  /** The response of {@code /api/me}. */
  record CallerInfo(
      String name,
      List<String> roles,
      String zone,
      String now,
      @JsonProperty("largest_upload") long maxUploadBytes,
      List<LoadableTable> loadableTables) {}

  /** A table into which a file can be loaded. */
  record LoadableTable(String table, List<String> columns) {}

  RestApi(HistoryRuntime runtime, AccessControl accessControl) {
    this.runtime = runtime;
    this.accessControl = accessControl;
  }

  void registerRoutes(RoutesConfig routes) {
    routes.get("/api/me", this::describeCaller);
    routes.get("/api/openapi.json", this::describeApi);
    for (Route route : Routes.ALL) {
      routes.addHttpHandler(
          route.method(), "/api/" + route.path(), request -> handleRequest(route, request));
    }
  }

  private void describeCaller(Context request) {
    Caller caller = accessControl.authenticateCaller(request);
    ZoneId zone = runtime.getSettings().zone();
    CallerInfo callerInfo =
        new CallerInfo(
            caller.name(),
            caller.roles().stream().sorted().map(Role::getLabel).toList(),
            zone.getId(),
            new ValueFormatter(zone)
                .formatValue(runtime.getClock().instant().truncatedTo(ChronoUnit.SECONDS)),
            runtime.getRuntimeSettings().service().maxUploadBytes(),
            listLoadableTables());
    request.contentType("application/json").result(Json.write(callerInfo));
  }

  private List<LoadableTable> listLoadableTables() {
    return runtime.getSettings().listDefinitions().stream()
        .filter(table -> table.sourceTable() == null)
        .map(table ->
            new LoadableTable(
                table.name(), table.listVisibleColumns().stream().map(Column::name).toList()))
        .toList();
  }

  private void describeApi(Context request) {
    accessControl.authenticateCaller(request).require(Role.READ);
    request
        .contentType("application/json")
        .result(OpenApiGenerator.generate(Routes.ALL).toPrettyString());
  }

  private void handleRequest(Route route, Context request) throws IOException {
    Caller caller = accessControl.authenticateCaller(request);
    caller.require(route.role());
    Path scratchDirectory =
        runtime.getDataDirectory().getScratchDirectory().resolve("request-" + UUID.randomUUID());
    if (!permits.tryAcquire()) {
      request.header(Header.RETRY_AFTER, "5");
      throw new TooManyRequestsResponse(
          "The service is busy with " + MAX_CONCURRENT_REQUESTS + " requests. Try again shortly.");
    }
    try {
      new RouteExecutor(runtime, request, Files.createDirectory(scratchDirectory))
          .execute(route, caller);
    } finally {
      permits.release();
      DataDirectory.deleteTree(scratchDirectory);
    }
  }
}
