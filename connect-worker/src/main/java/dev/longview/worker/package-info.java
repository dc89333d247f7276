/** The process behind {@code longview connect}: Apache Kafka's own standalone Connect worker. */
@NullMarked
package dev.longview.worker;

import org.jspecify.annotations.NullMarked;
