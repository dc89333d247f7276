/** The built-in analyst views. */
@NullMarked
package dev.longview.service.query.view;

import org.jspecify.annotations.NullMarked;
