package dev.longview.server.http.route;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.config.Role;
import dev.longview.server.presenter.VersionPresenter;
import dev.longview.service.OperationResult;
import dev.longview.service.version.DeltaRequest;
import dev.longview.service.version.VersionSelector;
import dev.longview.service.version.VersionService;
import dev.longview.storage.metadata.VersionRef;
import java.util.List;
import java.util.Optional;

/** The routes of {@link VersionService}. */
final class VersionRoutes {
  static final Parameter<String> VERSION =
      Parameter.ofText(
          "version", "Read this version, by number or pin, instead of everything committed.");
  static final Parameter<String> AS_OF =
      Parameter.ofText(
          "as_of", "Read the version that was current at this time, or at the end of this day.");

  private static final Parameter<String> TABLE = Parameter.ofText("table", "The table's name.");
  private static final Parameter<String> PIN = Parameter.ofText("pin", "The pin's name.");
  private static final Parameter<String> PINNED_VERSION =
      Parameter.ofText(
          "version", "The version to pin, by number or pin; the current one by default.");
  private static final Parameter<String> CURSOR = Parameter.ofText("cursor", "The cursor's name.");
  private static final Parameter<String> APPLIED_VERSION =
      Parameter.ofText("version", "The _version of the delta that the consumer has applied.");
  private static final Parameter<Boolean> REWIND =
      Parameter.ofFlag(
          "rewind", "Allow the cursor to move back, so that changes are delivered again.");
  private static final Parameter<String> SINCE =
      Parameter.ofText("since", "Start from this version or pin, or from 0 for every row.");
  private static final Parameter<String> START_CURSOR =
      Parameter.ofText("cursor", "Start from the version that this cursor last acknowledged.");
  private static final Parameter<String> UNTIL =
      Parameter.ofText("until", "End at this version or pin instead of the current version.");
  private static final Parameter<Boolean> PREVIOUS =
      Parameter.ofFlag("previous", "Add each column's previous value, as _previous_COLUMN.");

  static final List<Route> ALL =
      List.of(
          Route.get("versions", "Lists the retained versions, newest first.")
              .handler(call ->
                  call.present(getService(call).listVersions(), VersionPresenter::writeVersions)),
          Route.post(
                  "pins/{pin}",
                  Role.WRITE,
                  "Creates or moves a pin, which names and retains a version.")
              .parameters(PIN, PINNED_VERSION)
              .responseType(VersionRef.class)
              .handler(VersionRoutes::pinVersion),
          Route.delete("pins/{pin}", "Removes a pin, and returns it.")
              .parameters(PIN)
              .responseType(VersionRef.class)
              .handler(call ->
                  call.present(
                      getService(call).removePin(call.getArguments().get(PIN)),
                      VersionPresenter::writeVersionRef)),
          Route.get("cursors", "Lists the cursors of delta consumers.")
              .handler(call ->
                  call.present(getService(call).listCursors(), VersionPresenter::writeCursors)),
          Route.delete("cursors/{cursor}", "Removes a cursor, and returns it.")
              .parameters(CURSOR)
              .responseType(VersionRef.class)
              .handler(call ->
                  call.present(
                      getService(call).removeCursor(call.getArguments().get(CURSOR)),
                      VersionPresenter::writeVersionRef)),
          Route.get(
                  "delta/{table}",
                  "Lists a table's net inserts, updates and deletes since a version or a cursor.")
              .parameters(TABLE, SINCE, START_CURSOR, UNTIL, PREVIOUS)
              .handler(VersionRoutes::readDelta),
          Route.get(
                  "changes",
                  "Counts each table's net inserts, updates and deletes between two versions.")
              .parameters(SINCE.asRequired(), UNTIL)
              .handler(call ->
                  call.present(
                      getService(call)
                          .countChanges(
                              call.getArguments().get(SINCE),
                              call.getArguments().find(UNTIL).orElse(null)),
                      VersionPresenter::writeChanges)),
          Route.post(
                  "ack/{cursor}/{version}",
                  Role.WRITE,
                  "Moves a cursor to the version that its consumer has applied.")
              .parameters(CURSOR, APPLIED_VERSION, REWIND)
              .responseType(VersionRef.class)
              .handler(VersionRoutes::acknowledgeVersion),
          Route.get("export/{table}", "Lists all rows of a table at one version.")
              .parameters(TABLE, VERSION, AS_OF)
              .handler(VersionRoutes::exportTable));

  private VersionRoutes() {}

  /** Parses the values of {@link #VERSION} and {@link #AS_OF}. */
  static VersionSelector parseSelector(Arguments arguments) {
    return VersionSelector.parse(
        arguments.find(VERSION).orElse(null), arguments.find(AS_OF).orElse(null));
  }

  private static OperationResult<?> pinVersion(ApiCall call) {
    Arguments arguments = call.getArguments();
    return call.present(
        getService(call)
            .pinVersion(arguments.get(PIN), arguments.find(PINNED_VERSION).orElse(null)),
        VersionPresenter::writeVersionRef);
  }

  private static OperationResult<?> readDelta(ApiCall call) {
    Arguments arguments = call.getArguments();
    Optional<String> since = arguments.find(SINCE);
    Optional<String> cursor = arguments.find(START_CURSOR);
    if (since.isPresent() == cursor.isPresent()) {
      throw new InvalidInputException("Give exactly one of the parameters since and cursor.");
    }
    DeltaRequest request =
        new DeltaRequest(
            arguments.get(TABLE),
            since.isPresent()
                ? new DeltaRequest.Since(since.get())
                : new DeltaRequest.Cursor(cursor.orElseThrow()),
            arguments.find(UNTIL).orElse(null),
            arguments.isSet(PREVIOUS));
    return getService(call).readDelta(request, call.getOutput());
  }

  private static OperationResult<?> acknowledgeVersion(ApiCall call) {
    Arguments arguments = call.getArguments();
    return call.present(
        getService(call)
            .acknowledgeVersion(
                arguments.get(CURSOR), arguments.get(APPLIED_VERSION), arguments.isSet(REWIND)),
        VersionPresenter::writeVersionRef);
  }

  private static OperationResult<?> exportTable(ApiCall call) {
    Arguments arguments = call.getArguments();
    return getService(call)
        .exportTable(arguments.get(TABLE), parseSelector(arguments), call.getOutput());
  }

  private static VersionService getService(ApiCall call) {
    return call.getLongview().getVersionService();
  }
}
