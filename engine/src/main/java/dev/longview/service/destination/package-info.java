/** Runs the deliveries to the configured destinations, and keeps their cursors. */
@NullMarked
package dev.longview.service.destination;

import org.jspecify.annotations.NullMarked;
