/** Checks and reads the embedded broker's log files without the broker. */
@NullMarked
package dev.longview.embedded.logfile;

import org.jspecify.annotations.NullMarked;
