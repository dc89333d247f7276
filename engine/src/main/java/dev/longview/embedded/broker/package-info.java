/** The in-process Kafka broker and controller. */
@NullMarked
package dev.longview.embedded.broker;

import org.jspecify.annotations.NullMarked;
