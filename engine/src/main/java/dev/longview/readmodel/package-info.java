/** The DuckDB copy of the history topics, and snapshots for queries. */
@NullMarked
package dev.longview.readmodel;

import org.jspecify.annotations.NullMarked;
