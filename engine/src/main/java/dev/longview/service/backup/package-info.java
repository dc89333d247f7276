/** Backup and restore. */
@NullMarked
package dev.longview.service.backup;

import org.jspecify.annotations.NullMarked;
