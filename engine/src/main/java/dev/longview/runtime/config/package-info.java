/** The settings of sources, backups and the service. */
@NullMarked
package dev.longview.runtime.config;

import org.jspecify.annotations.NullMarked;
