/** Derived tables: saved queries whose results are stored as tables. */
@NullMarked
package dev.longview.service.derived;

import org.jspecify.annotations.NullMarked;
