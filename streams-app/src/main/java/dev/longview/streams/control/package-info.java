/** Control messages to every partition, and their responses. */
@NullMarked
package dev.longview.streams.control;

import org.jspecify.annotations.NullMarked;
