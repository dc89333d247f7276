package dev.longview.service.sink;

import java.net.URI;
import org.jspecify.annotations.Nullable;

/**
 * The sink of one table.
 *
 * @param registryUrl the schema registry as the worker reaches it; null for Longview's own URL
 */
public record SinkRequest(String tableName, SinkTarget target, @Nullable URI registryUrl) {}
