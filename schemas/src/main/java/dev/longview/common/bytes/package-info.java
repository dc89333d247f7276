/** Byte buffers and variable-length integers. */
@NullMarked
package dev.longview.common.bytes;

import org.jspecify.annotations.NullMarked;
