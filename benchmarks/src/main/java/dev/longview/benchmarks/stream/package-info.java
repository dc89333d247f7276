/** The suites that feed input topics, and the streaming peers. */
@NullMarked
package dev.longview.benchmarks.stream;

import org.jspecify.annotations.NullMarked;
