/** Scores the detection of gaps on generated histories. */
@NullMarked
package dev.longview.benchmarks.coverage;

import org.jspecify.annotations.NullMarked;
