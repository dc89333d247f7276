/** The lifecycle of one history: its data directory, locks, Kafka and read model. */
@NullMarked
package dev.longview.runtime;

import org.jspecify.annotations.NullMarked;
