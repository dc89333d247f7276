/** One route for each operation of the application services. */
@NullMarked
package dev.longview.server.http.route;

import org.jspecify.annotations.NullMarked;
