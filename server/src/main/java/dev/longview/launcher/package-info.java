/** Prepares the native libraries and the JVM's ahead-of-time cache for the launcher script. */
@NullMarked
package dev.longview.launcher;

import org.jspecify.annotations.NullMarked;
