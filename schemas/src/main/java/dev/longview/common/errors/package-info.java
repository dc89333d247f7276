/** Exceptions whose messages give the user a cause and a remedy. */
@NullMarked
package dev.longview.common.errors;

import org.jspecify.annotations.NullMarked;
