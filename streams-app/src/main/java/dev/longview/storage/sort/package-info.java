/** Sorts packed rows by key, in memory and on disk. */
@NullMarked
package dev.longview.storage.sort;

import org.jspecify.annotations.NullMarked;
