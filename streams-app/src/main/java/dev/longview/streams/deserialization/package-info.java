/** Decodes the Avro and JSON events of the input topics. */
@NullMarked
package dev.longview.streams.deserialization;

import org.jspecify.annotations.NullMarked;
