package dev.longview.server.http;

import java.util.Optional;

/** The service's liveness probe, readiness probe and metrics. */
public interface Probes {
  /** Returns why the process should be restarted; empty while it is live. */
  Optional<String> findLivenessFailure();

  /** Returns why the service should not receive traffic yet; empty once it is ready. */
  Optional<String> findReadinessFailure();

  /** Returns the metrics in the Prometheus text format. */
  String scrapeMetrics();
}
