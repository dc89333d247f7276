/** Consumes the history topics into the read model. */
@NullMarked
package dev.longview.readmodel.indexer;

import org.jspecify.annotations.NullMarked;
