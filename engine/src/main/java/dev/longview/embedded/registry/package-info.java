/** The HTTP endpoint of the in-process schema registry. */
@NullMarked
package dev.longview.embedded.registry;

import org.jspecify.annotations.NullMarked;
