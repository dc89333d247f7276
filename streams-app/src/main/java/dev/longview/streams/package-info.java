/** The Kafka Streams topology. Start at {@link dev.longview.streams.LongviewTopology}. */
@NullMarked
package dev.longview.streams;

import org.jspecify.annotations.NullMarked;
