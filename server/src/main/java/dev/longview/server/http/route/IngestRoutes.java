package dev.longview.server.http.route;

import dev.longview.config.Settings;
import dev.longview.runtime.config.Role;
import dev.longview.schema.parse.DateOrder;
import dev.longview.server.presenter.IngestPresenter;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.ingest.file.FileLoadService;
import dev.longview.service.ingest.file.FileRequest;
import dev.longview.service.ingest.file.FileSelection;
import dev.longview.service.ingest.file.LoadInput;
import dev.longview.service.ingest.file.LoadRequest;
import dev.longview.service.ingest.file.ReadOptionsParser;
import dev.longview.source.file.ReadOptions;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The routes of {@link FileLoadService} and {@link dev.longview.service.ingest.soap.PullService}.
 */
final class IngestRoutes {
  private static final Parameter<Long> LOAD_FILTER =
      Parameter.ofLong("load", "Only the rows that this load rejected.");
  private static final Parameter<String> TABLE_FILTER =
      Parameter.ofText("table", "Only the rows rejected from this table.");
  private static final Parameter<Boolean> FIXES =
      Parameter.ofFlag("fixes", "Add _fixed_by: the later load that stored the corrected row.");
  private static final Parameter<LocalDate> PULL_FROM =
      Parameter.ofDate(
          "from", "The first day to read; by default, each table's watermark minus the overlap.");

  private static final Parameter<String> NAME =
      Parameter.ofText("name", "The file name to record, from which the table may be inferred.");
  private static final Parameter<Boolean> DRY_RUN =
      Parameter.ofFlag(
          "dry_run", "Load nothing, and return only files, ignored and already_loaded.");
  private static final Parameter<String> TABLE =
      Parameter.ofText(
          "table",
          "The table of the rows; by default, inferred from the columns, EventType or name.");
  private static final Parameter<ZoneId> ZONE =
      Parameter.ofText(
          "zone",
          "The zone of times that have no offset; by default, the configured zone.",
          "a zone such as UTC, -06:00 or Europe/Paris",
          Settings::parseZone);
  private static final Parameter<DateOrder> DATE_ORDER =
      Parameter.ofChoice(
          "date_order",
          "Day first or month first; by default, inferred from the values.",
          List.of(DateOrder.values()));
  private static final Parameter<Charset> ENCODING =
      Parameter.ofText(
          "encoding",
          "The encoding of a file that has no byte-order mark; by default, UTF-8.",
          "an encoding such as windows-1252 or UTF-16LE",
          Charset::forName);
  private static final Parameter<List<String>> COLUMNS =
      Parameter.ofList(
          "columns",
          "The columns of a file that has no header, comma-separated or repeated; - skips one.");
  private static final Parameter<List<String>> MAP =
      Parameter.ofList(
          "map",
          "NAME=COLUMN loads the file's column NAME as COLUMN, VALUE=TABLE loads the rows whose"
              + " EventType is VALUE into TABLE, and a target of - skips them.");
  private static final Parameter<Boolean> NO_QUOTES =
      Parameter.ofFlag("no_quotes", "Treat quotes as literal text.");
  private static final Parameter<String> FROM =
      Parameter.ofText(
          "from",
          "The first day, or the start time, of a period whose every event the file holds; requires to.");
  private static final Parameter<String> TO =
      Parameter.ofText(
          "to",
          "The last day, or the end time, of a period whose every event the file holds; requires from.");
  private static final Parameter<FileRequest.Range> RANGE =
      Parameter.ofChoice(
          "range",
          "The default, new, skips content already loaded with the same settings.",
          List.of(FileRequest.Range.values()));
  private static final Parameter<Boolean> ALLOW_NEAR_MATCHES =
      Parameter.ofFlag(
          "allow_near_matches",
          "Load events that differ from stored ones only by whole hours or BatchID.");
  private static final Parameter<Boolean> SNAPSHOT =
      Parameter.ofFlag(
          "snapshot", "The file holds the complete table: delete the stored rows that it lacks.");
  private static final Parameter<Boolean> CONFIRM =
      Parameter.ofFlag("confirm", "Apply a snapshot even if it deletes unusually many rows.");

  /** The parameters that apply to one file. */
  private static final List<Parameter<?>> FILE_PARAMETERS =
      List.of(
          NAME,
          TABLE,
          ZONE,
          DATE_ORDER,
          ENCODING,
          COLUMNS,
          MAP,
          NO_QUOTES,
          FROM,
          TO,
          RANGE,
          ALLOW_NEAR_MATCHES);

  private static final Parameter<String> SOURCE =
      Parameter.ofText("source", "The name of an entry under sources.data_extensions.")
          .asRequired();

  static final List<Route> ALL =
      List.of(
          Route.get("loads", "Lists every load, oldest first.")
              .handler(call ->
                  call.present(
                      call.getLongview().getFileLoadService().listLoads(),
                      IngestPresenter::writeLoads)),
          Route.get("rejects", "Lists rejected rows, in a form that can be corrected and loaded.")
              .parameters(LOAD_FILTER, TABLE_FILTER, FIXES)
              .handler(IngestRoutes::listRejects),
          Route.post("loads", Role.WRITE, "Loads one file.")
              .parameters(FILE_PARAMETERS.toArray(Parameter<?>[]::new))
              .parameters(DRY_RUN, SNAPSHOT, CONFIRM)
              .fileBody("The file, which may be a zip or gzip archive.")
              .responseType(IngestPresenter.LoadResponse.class)
              .handler(IngestRoutes::loadUpload),
          Route.post("loads/batch", Role.WRITE, "Loads several files as one load and one version.")
              .multipartBody(
                  "Parts named file. A part named options before a file is a query string with that file's parameters: "
                      + FILE_PARAMETERS.stream()
                          .map(Parameter::name)
                          .collect(Collectors.joining(", "))
                      + ".")
              .responseType(IngestPresenter.LoadResponse.class)
              .handler(IngestRoutes::loadBatch),
          Route.post("data-extension-loads", Role.WRITE, "Loads a configured data extension.")
              .parameters(SOURCE, DRY_RUN, FROM, TO, RANGE, ALLOW_NEAR_MATCHES, SNAPSHOT, CONFIRM)
              .responseType(IngestPresenter.LoadResponse.class)
              .handler(IngestRoutes::loadDataExtension),
          Route.post(
                  "pull",
                  Role.WRITE,
                  "Fetches the events that the history lacks from the SOAP API.")
              .parameters(PULL_FROM, ALLOW_NEAR_MATCHES)
              .responseType(IngestPresenter.LoadResponse.class)
              .handler(IngestRoutes::pullEvents));

  private IngestRoutes() {}

  private static OperationResult<?> listRejects(ApiCall call) {
    Arguments arguments = call.getArguments();
    return call.getLongview()
        .getFileLoadService()
        .writeRejects(
            arguments.find(LOAD_FILTER).orElse(null),
            arguments.find(TABLE_FILTER).orElse(null),
            arguments.isSet(FIXES),
            call.getOutput());
  }

  private static OperationResult<?> loadUpload(ApiCall call) throws IOException {
    Arguments arguments = call.getArguments();
    return runLoad(call, createUploadRequest(arguments, LoadInput.DEFAULT_NAME, call.saveBody()));
  }

  private static OperationResult<?> loadDataExtension(ApiCall call) {
    return runLoad(
        call,
        call.getLongview()
            .getFileLoadService()
            .createDataExtensionRequest(call.getArguments().get(SOURCE)));
  }

  private static OperationResult<?> runLoad(ApiCall call, LoadRequest input) {
    Arguments arguments = call.getArguments();
    LoadRequest request =
        applyLoadOptions(input, arguments)
            .withSnapshot(arguments.isSet(SNAPSHOT))
            .withConfirmed(arguments.isSet(CONFIRM));
    FileLoadService service = call.getLongview().getFileLoadService();
    return arguments.isSet(DRY_RUN)
        ? call.present(service.dryRun(request, Progress.NONE), IngestPresenter::writeDryRun)
        : call.present(service.load(request, Progress.NONE), IngestPresenter::writeFileLoad);
  }

  private static OperationResult<?> loadBatch(ApiCall call) throws IOException {
    List<LoadRequest> requests =
        call.saveFiles().stream()
            .map(file -> {
              Arguments arguments = Arguments.parse(FILE_PARAMETERS, file.options());
              return applyLoadOptions(
                  createUploadRequest(arguments, file.name(), file.path()), arguments);
            })
            .toList();
    return call.present(
        call.getLongview().getFileLoadService().loadAll(requests, Progress.NONE),
        IngestPresenter::writeFileLoad);
  }

  private static LoadRequest createUploadRequest(
      Arguments arguments, String defaultName, Path file) {
    return LoadRequest.of(
            FileSelection.of(new LoadInput.Upload(arguments.find(NAME).orElse(defaultName), file)))
        .withOptions(createReadOptions(arguments));
  }

  private static LoadRequest applyLoadOptions(LoadRequest request, Arguments arguments) {
    return request
        .withRange(arguments.find(RANGE).orElse(FileRequest.Range.NEW))
        .withDays(arguments.find(FROM).orElse(null), arguments.find(TO).orElse(null))
        .withAllowNearMatches(arguments.isSet(ALLOW_NEAR_MATCHES));
  }

  private static ReadOptions createReadOptions(Arguments arguments) {
    return new ReadOptions(
        arguments.find(TABLE).orElse(null),
        arguments.find(ZONE).orElse(null),
        arguments.find(DATE_ORDER).orElse(null),
        arguments.find(ENCODING).orElse(null),
        ReadOptionsParser.parseColumns(arguments.find(COLUMNS).orElse(List.of())),
        ReadOptionsParser.parseRenames(arguments.find(MAP).orElse(List.of())),
        arguments.isSet(NO_QUOTES));
  }

  private static OperationResult<?> pullEvents(ApiCall call) {
    LocalDate from = call.getArguments().find(PULL_FROM).orElse(null);
    return call.present(
        call.getLongview()
            .getPullService()
            .pull(from, call.getArguments().isSet(ALLOW_NEAR_MATCHES), Progress.NONE),
        IngestPresenter::writePull);
  }
}
