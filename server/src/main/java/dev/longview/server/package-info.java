/** The process behind {@code longview run}. */
@NullMarked
package dev.longview.server;

import org.jspecify.annotations.NullMarked;
