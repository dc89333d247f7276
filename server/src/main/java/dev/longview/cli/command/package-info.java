/** One class for each command, which parses its options, calls a service and prints the result. */
@NullMarked
package dev.longview.cli.command;

import org.jspecify.annotations.NullMarked;
