/** The destination that keeps a Marketing Cloud data extension equal to a table. */
@NullMarked
package dev.longview.service.delivery.dataextension;

import org.jspecify.annotations.NullMarked;
