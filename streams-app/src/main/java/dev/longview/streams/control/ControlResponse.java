package dev.longview.streams.control;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.longview.storage.metadata.Counts;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One partition's response to a {@link ControlMessage}. It is committed together with all earlier
 * output.
 *
 * @param version the version that the partition was writing when the message arrived
 * @param tables the outcome counts of the message's load, by table
 * @param purged by table, the number of rows that have expired since the last version commit; for
 *     PREVIEW, the number that would expire
 */
public record ControlResponse(
    @JsonProperty("order") UUID messageId,
    int partition,
    long version,
    Map<String, Counts> tables,
    Map<String, Long> purged,
    @JsonProperty("finding") RangeChecksumRequest.@Nullable Result checksumResult) {}
