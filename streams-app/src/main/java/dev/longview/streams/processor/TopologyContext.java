package dev.longview.streams.processor;

import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.Counts;
import dev.longview.streams.policy.PolicyCache;
import java.time.InstantSource;
import java.time.ZoneId;
import java.util.function.BiConsumer;

/**
 * The topology's external dependencies.
 *
 * @param countsListener receives each table's outcome counts, for metrics. Rows of an aborted and
 *     retried transaction are reported twice.
 */
public record TopologyContext(
    Topics topics,
    PolicyCache policyCache,
    SchemaRegistry registry,
    ZoneId zone,
    InstantSource clock,
    BiConsumer<String, Counts> countsListener) {}
