/** What a destination implements and receives. The subpackages hold the implementations. */
@NullMarked
package dev.longview.service.delivery;

import org.jspecify.annotations.NullMarked;
