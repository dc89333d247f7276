/** The credentials and ports that the embedded servers share. */
@NullMarked
package dev.longview.embedded;

import org.jspecify.annotations.NullMarked;
