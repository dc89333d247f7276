/** Rebuilds the changelog of the state from the history topics. */
@NullMarked
package dev.longview.streams.recovery;

import org.jspecify.annotations.NullMarked;
