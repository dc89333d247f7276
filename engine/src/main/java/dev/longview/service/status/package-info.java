/** The status report and its notices. */
@NullMarked
package dev.longview.service.status;

import org.jspecify.annotations.NullMarked;
