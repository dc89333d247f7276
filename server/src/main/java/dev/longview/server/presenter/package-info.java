/** Maps results to rows and exit statuses, for both the command line and HTTP. */
@NullMarked
package dev.longview.server.presenter;

import org.jspecify.annotations.NullMarked;
