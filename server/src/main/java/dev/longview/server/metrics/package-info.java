/** Health checks and Prometheus metrics. */
@NullMarked
package dev.longview.server.metrics;

import org.jspecify.annotations.NullMarked;
