/** The query service, the inactive segment and subscriber timelines. */
@NullMarked
package dev.longview.service.query;

import org.jspecify.annotations.NullMarked;
