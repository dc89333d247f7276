package dev.longview.server.http.route;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.runtime.config.Role;
import dev.longview.server.presenter.ErasurePresenter;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.erasure.ErasureOptions;
import dev.longview.service.erasure.ErasureReceipt;
import dev.longview.service.erasure.ErasureService;
import dev.longview.service.erasure.KeyList;
import dev.longview.service.erasure.SubjectExportRequest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;

/** The routes of {@link ErasureService}. */
final class ErasureRoutes {
  private static final String KEY_BODY = "The person's key, email address or mobile number.";
  private static final Parameter<String> REFERENCE =
      Parameter.ofText("reference", "The case or ticket, for the audit log.");
  private static final Parameter<Boolean> DRY_RUN =
      Parameter.ofFlag("dry_run", "Erase nothing, and return the counts and the matched subjects.");
  private static final Parameter<Boolean> INCLUDE_SHARED =
      Parameter.ofFlag(
          "include_shared",
          "Also erase rows without a key whose SubscriberID or address another key has too.");
  private static final Parameter<Boolean> REVEAL =
      Parameter.ofFlag(
          "reveal", "Decrypt secure columns, which needs the reveal role and is audited.");

  static final List<Route> ALL =
      List.of(
          Route.post(
                  "erase", Role.WRITE, "Erases people from every table, version and dead letter.")
              .textBody(
                  "The keys, email addresses or mobile numbers of the people, one on each line.")
              .parameters(DRY_RUN, REFERENCE, INCLUDE_SHARED)
              .responseType(ErasureReceipt.class)
              .handler(ErasureRoutes::eraseSubjects),
          Route.post(
                  "export-subject",
                  Role.READ,
                  "Returns everything held about one person. With format=csv, it is a zip archive.")
              .textBody(KEY_BODY)
              .parameters(REFERENCE, REVEAL)
              .responseType(JsonNode.class)
              .handler(ErasureRoutes::exportSubject),
          Route.post("audit/subject", Role.READ, "Lists the erasures of one person.")
              .textBody(KEY_BODY)
              .handler(call ->
                  call.present(
                      call.getLongview().getErasureService().listErasures(call.readTextBody()),
                      ErasurePresenter::writeErasures)));

  private ErasureRoutes() {}

  private static OperationResult<?> eraseSubjects(ApiCall call) throws IOException {
    List<String> keys;
    // A list of keys may exceed the size limit of readTextBody.
    try (InputStream body = Files.newInputStream(call.saveBody())) {
      keys = KeyList.read("the request body", body);
    }
    Arguments arguments = call.getArguments();
    ErasureOptions options =
        new ErasureOptions(arguments.find(REFERENCE).orElse(null), arguments.isSet(INCLUDE_SHARED));
    ErasureService service = call.getLongview().getErasureService();
    OperationResult<?> result =
        arguments.isSet(DRY_RUN)
            ? service.previewErasure(keys, options)
            : service.erase(keys, options, call.getCaller().name(), Progress.NONE);
    return call.present(result, (value, output) -> output.writeObject(value));
  }

  private static OperationResult<?> exportSubject(ApiCall call) throws IOException {
    boolean reveal = call.getArguments().isSet(REVEAL);
    if (reveal) {
      call.getCaller().require(Role.REVEAL);
    }
    SubjectExportRequest request =
        new SubjectExportRequest(
            call.readTextBody(),
            call.getCaller().name(),
            call.getArguments().find(REFERENCE).orElse(null),
            reveal);
    return call.getLongview().getErasureService().exportSubject(request, call.getOutput());
  }
}
