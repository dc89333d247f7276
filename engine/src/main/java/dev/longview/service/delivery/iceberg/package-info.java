/** Mirrors the history in Apache Iceberg tables. */
@NullMarked
package dev.longview.service.delivery.iceberg;

import org.jspecify.annotations.NullMarked;
