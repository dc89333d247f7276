/** Splits delimited text, JSON Lines and Parquet into records. */
@NullMarked
package dev.longview.source.file.format;

import org.jspecify.annotations.NullMarked;
