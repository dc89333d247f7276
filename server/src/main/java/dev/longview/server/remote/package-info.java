/** Forwards a command line to the service that holds the data directory. */
@NullMarked
package dev.longview.server.remote;

import org.jspecify.annotations.NullMarked;
