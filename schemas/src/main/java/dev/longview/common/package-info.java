/** Types that every layer uses. */
@NullMarked
package dev.longview.common;

import org.jspecify.annotations.NullMarked;
