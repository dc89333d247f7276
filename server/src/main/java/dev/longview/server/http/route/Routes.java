package dev.longview.server.http.route;

import java.util.List;
import java.util.stream.Stream;

/** Every operation of the HTTP API. */
public final class Routes {
  public static final List<Route> ALL =
      Stream.of(
              IngestRoutes.ALL,
              DataViewRoutes.ALL,
              CorrectionRoutes.ALL,
              QueryRoutes.ALL,
              DerivedTableRoutes.ALL,
              VersionRoutes.ALL,
              DeliveryRoutes.ALL,
              StatusRoutes.ALL,
              RetentionRoutes.ALL,
              ErasureRoutes.ALL,
              MaintenanceRoutes.ALL,
              AdminRoutes.ALL)
          .flatMap(List::stream)
          .toList();

  private Routes() {}
}
