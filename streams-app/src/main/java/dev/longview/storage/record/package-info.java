/** The headers of history records, and dead letters. */
@NullMarked
package dev.longview.storage.record;

import org.jspecify.annotations.NullMarked;
