/** The scheduled tasks of the service. */
@NullMarked
package dev.longview.server.scheduler;

import org.jspecify.annotations.NullMarked;
