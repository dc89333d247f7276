/** Parses text and JSON values into column values. */
@NullMarked
package dev.longview.schema.parse;

import org.jspecify.annotations.NullMarked;
