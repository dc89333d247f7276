/** The suites that time whole commands, and the database peers. */
@NullMarked
package dev.longview.benchmarks.commands;

import org.jspecify.annotations.NullMarked;
