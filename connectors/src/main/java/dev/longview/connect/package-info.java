/** The Kafka Connect converter, the PostgreSQL sink configuration and the local worker. */
@NullMarked
package dev.longview.connect;

import org.jspecify.annotations.NullMarked;
