/** The benchmark's command. The method is in benchmarks/README.md. */
@NullMarked
package dev.longview.benchmarks;

import org.jspecify.annotations.NullMarked;
