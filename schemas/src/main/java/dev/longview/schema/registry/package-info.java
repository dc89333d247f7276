/** The client of a Confluent Schema Registry, and an in-process registry. */
@NullMarked
package dev.longview.schema.registry;

import org.jspecify.annotations.NullMarked;
