/** Validates and runs a user's SQL within its limits. */
@NullMarked
package dev.longview.service.query.sql;

import org.jspecify.annotations.NullMarked;
