/** The format of the row batches in the {@code keyed} topic. */
@NullMarked
package dev.longview.storage.batch;

import org.jspecify.annotations.NullMarked;
