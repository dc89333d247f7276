/** Previews retention, and purges expired rows. */
@NullMarked
package dev.longview.service.retention;

import org.jspecify.annotations.NullMarked;
