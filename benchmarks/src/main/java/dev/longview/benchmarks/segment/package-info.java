/** The suite that refreshes and delivers a segment. */
@NullMarked
package dev.longview.benchmarks.segment;

import org.jspecify.annotations.NullMarked;
