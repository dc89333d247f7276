/** The metadata store, on the compacted {@code ledger} topic, and the types of its entries. */
@NullMarked
package dev.longview.storage.metadata;

import org.jspecify.annotations.NullMarked;
