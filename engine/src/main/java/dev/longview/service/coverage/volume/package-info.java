/** Finds the hours in which a table has implausibly few events. See docs/volume-model.md. */
@NullMarked
package dev.longview.service.coverage.volume;

import org.jspecify.annotations.NullMarked;
