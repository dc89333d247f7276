/** Configures Kafka Connect sinks. */
@NullMarked
package dev.longview.service.sink;

import org.jspecify.annotations.NullMarked;
