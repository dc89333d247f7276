/** The HTTP clients that the registry client, the connectors and the command line share. */
@NullMarked
package dev.longview.common.http;

import org.jspecify.annotations.NullMarked;
