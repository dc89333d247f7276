/** Restores damaged topics from the surviving copies. */
@NullMarked
package dev.longview.service.repair;

import org.jspecify.annotations.NullMarked;
