/** The API for embedding Longview. Start at {@link dev.longview.engine.Longview}. */
@NullMarked
package dev.longview.engine;

import org.jspecify.annotations.NullMarked;
