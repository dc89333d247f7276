/** What every suite needs: options, processes, scratch directories and the report. */
@NullMarked
package dev.longview.benchmarks.harness;

import org.jspecify.annotations.NullMarked;
