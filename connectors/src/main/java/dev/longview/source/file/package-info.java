/** Reads files, directories and archives as rows of a table. */
@NullMarked
package dev.longview.source.file;

import org.jspecify.annotations.NullMarked;
