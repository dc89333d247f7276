/** The format of the deduplication state: blocks of keys, and their expiry index. */
@NullMarked
package dev.longview.streams.state;

import org.jspecify.annotations.NullMarked;
