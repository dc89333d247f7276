/** Seeded input, computed row by row so that any size takes little memory. */
@NullMarked
package dev.longview.benchmarks.workload;

import org.jspecify.annotations.NullMarked;
