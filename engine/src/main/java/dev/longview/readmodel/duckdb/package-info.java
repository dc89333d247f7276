/** JDBC transactions, SQL quoting and column vectors. */
@NullMarked
package dev.longview.readmodel.duckdb;

import org.jspecify.annotations.NullMarked;
