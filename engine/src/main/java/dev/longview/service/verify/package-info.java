/** Compares the history topics with the state and the read model. */
@NullMarked
package dev.longview.service.verify;

import org.jspecify.annotations.NullMarked;
