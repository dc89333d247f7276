/** Wrapping and escaping of text for terminals. */
@NullMarked
package dev.longview.common.text;

import org.jspecify.annotations.NullMarked;
