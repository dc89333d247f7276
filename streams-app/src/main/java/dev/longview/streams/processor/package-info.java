/** The processors and punctuators of the topology. */
@NullMarked
package dev.longview.streams.processor;

import org.jspecify.annotations.NullMarked;
