/** The entry point of the command line. */
@NullMarked
package dev.longview.cli;

import org.jspecify.annotations.NullMarked;
