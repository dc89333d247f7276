/** Removes deleted rows from Kafka's files, the state and the read model. */
@NullMarked
package dev.longview.runtime.maintenance;

import org.jspecify.annotations.NullMarked;
