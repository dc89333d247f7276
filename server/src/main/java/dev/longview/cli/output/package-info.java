/** Progress and reports for terminals. */
@NullMarked
package dev.longview.cli.output;

import org.jspecify.annotations.NullMarked;
