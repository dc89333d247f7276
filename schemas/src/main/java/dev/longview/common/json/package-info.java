/** The JSON mapper for stored and served data. */
@NullMarked
package dev.longview.common.json;

import org.jspecify.annotations.NullMarked;
