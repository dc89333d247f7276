/** The Avro schemas of rows, and Confluent's wire format. */
@NullMarked
package dev.longview.schema.avro;

import org.jspecify.annotations.NullMarked;
