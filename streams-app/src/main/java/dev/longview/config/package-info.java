/** Parses {@code longview.yaml}, and holds the settings of tables, retention and Kafka. */
@NullMarked
package dev.longview.config;

import org.jspecify.annotations.NullMarked;
