/** The retention cutoffs and erasures that the topology enforces. */
@NullMarked
package dev.longview.streams.policy;

import org.jspecify.annotations.NullMarked;
