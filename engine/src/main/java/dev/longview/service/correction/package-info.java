/** Undoes loads, and truncates tables. */
@NullMarked
package dev.longview.service.correction;

import org.jspecify.annotations.NullMarked;
