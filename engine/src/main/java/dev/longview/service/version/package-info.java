/** Versions, pins, cursors, deltas and exports. */
@NullMarked
package dev.longview.service.version;

import org.jspecify.annotations.NullMarked;
