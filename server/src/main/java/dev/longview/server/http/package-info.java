/** The HTTP server: authentication, the API, health checks and the page. */
@NullMarked
package dev.longview.server.http;

import org.jspecify.annotations.NullMarked;
