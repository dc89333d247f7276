/** Merges incoming rows with the stored row of the same primary key. */
@NullMarked
package dev.longview.streams.dedup;

import org.jspecify.annotations.NullMarked;
