/** The Flink peer's process. */
@NullMarked
package dev.longview.benchmarks.flink;

import org.jspecify.annotations.NullMarked;
