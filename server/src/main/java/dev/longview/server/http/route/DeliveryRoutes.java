package dev.longview.server.http.route;

import dev.longview.runtime.config.Role;
import dev.longview.server.presenter.DeliveryPresenter;
import dev.longview.service.OperationResult;
import dev.longview.service.destination.DeliveryOptions;
import dev.longview.service.sink.SinkStatus;
import java.util.List;

/** The routes of destinations and sinks. */
final class DeliveryRoutes {
  private static final Parameter<List<String>> DESTINATION =
      Parameter.ofList("destination", "A destination's name. Default: all.");
  private static final Parameter<Boolean> CONFIRM =
      Parameter.ofFlag("confirm", "Apply a change that was held back for its size.");
  private static final Parameter<Boolean> FULL =
      Parameter.ofFlag("full", "Send every row, not only the changes.");

  private static final Parameter<String> SINK = Parameter.ofText("sink", "The sink's name.");

  static final List<Route> ALL =
      List.of(
          Route.get("destinations", "Lists the destinations, with their lag and last failure.")
              .handler(call ->
                  call.present(
                      call.getLongview().getDeliveryService().listDestinations(),
                      DeliveryPresenter::writeDestinations)),
          Route.get("sinks", "Lists the Kafka Connect sinks, with their lag and last failure.")
              .handler(call ->
                  call.present(
                      call.getLongview().getSinkService().listSinks(),
                      DeliveryPresenter::writeSinks)),
          Route.delete(
                  "sinks/{sink}",
                  "Deletes the offsets of a stopped sink, and returns its last status.")
              .parameters(SINK)
              .responseType(SinkStatus.class)
              .handler(call ->
                  call.present(
                      call.getLongview().getSinkService().removeSink(call.getArguments().get(SINK)),
                      (sink, output) -> output.writeObject(sink))),
          Route.post(
                  "deliver",
                  Role.WRITE,
                  "Sends each destination what changed since its last delivery. If one fails or is held, Longview-Exit-Status is not 0.")
              .parameters(DESTINATION, CONFIRM, FULL)
              .responseType(DeliveryPresenter.DeliveryReport.class)
              .handler(DeliveryRoutes::deliver));

  private DeliveryRoutes() {}

  private static OperationResult<?> deliver(ApiCall call) {
    Arguments arguments = call.getArguments();
    return call.present(
        call.getLongview()
            .getDeliveryService()
            .deliver(
                arguments.find(DESTINATION).orElse(List.of()),
                new DeliveryOptions(arguments.isSet(CONFIRM), arguments.isSet(FULL))),
        DeliveryPresenter::writeOutcomes);
  }
}
