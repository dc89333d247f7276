/** Stages, sends and commits the rows of one load. */
@NullMarked
package dev.longview.service.ingest;

import org.jspecify.annotations.NullMarked;
