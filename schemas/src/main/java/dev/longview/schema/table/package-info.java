/** Table definitions, their rows, and the encoding of primary keys. */
@NullMarked
package dev.longview.schema.table;

import org.jspecify.annotations.NullMarked;
