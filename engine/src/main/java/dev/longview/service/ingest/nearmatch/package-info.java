/** Detects a load or a pull that would store events a second time under another key or time. */
@NullMarked
package dev.longview.service.ingest.nearmatch;

import org.jspecify.annotations.NullMarked;
