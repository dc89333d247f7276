/** Backoff delays and polling. */
@NullMarked
package dev.longview.common.retry;

import org.jspecify.annotations.NullMarked;
