/** Erases people. */
@NullMarked
package dev.longview.service.erasure;

import org.jspecify.annotations.NullMarked;
