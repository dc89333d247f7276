package dev.longview.streams.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.storage.record.Provenance;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A command that is broadcast to every partition. It is sent on the keyed topic, so it takes effect
 * after all the rows that were sent before it. Each partition replies with a {@link
 * ControlResponse}.
 *
 * @param load the id of the load whose counts are requested
 * @param version for CUT, the version to commit
 * @param cutoffs for PREVIEW, each table's cutoff by load time, in {@code TimeBuckets}
 */
public record ControlMessage(
    UUID id,
    Action action,
    long load,
    long version,
    Map<String, Long> cutoffs,
    @Nullable RangeChecksumRequest probe) {

  /** The requested operation. */
  public enum Action {
    /** Store all buffered rows, and reload the policies from the metadata store. */
    SYNC,
    /** Respond once no expired row remains. */
    PURGE,
    /** Commit a version. */
    CUT,
    /** Count the rows that would expire. */
    PREVIEW,
    /** Return the checksum of the state store's entries in a key range. */
    PROBE
  }

  public byte[] toBytes() {
    return Json.write(this).getBytes(UTF_8);
  }

  public static ControlMessage parse(byte @Nullable [] value) {
    try {
      return Json.read(value == null ? "" : new String(value, UTF_8), ControlMessage.class);
    } catch (UncheckedIOException e) {
      throw new LongviewException(
          "The keyed topic holds a record from a newer Longview, or from another program. Upgrade,"
              + " or remove the record with kafka-delete-records.",
          e);
    }
  }

  public static ControlMessage createSync(long load) {
    return new ControlMessage(UUID.randomUUID(), Action.SYNC, load, 0, Map.of(), null);
  }

  public static ControlMessage createPurge() {
    return new ControlMessage(
        UUID.randomUUID(), Action.PURGE, Provenance.NO_LOAD, 0, Map.of(), null);
  }

  public static ControlMessage createVersionCommit(long load, long version) {
    return new ControlMessage(UUID.randomUUID(), Action.CUT, load, version, Map.of(), null);
  }

  public static ControlMessage createPreview(Map<String, Long> cutoffs) {
    return new ControlMessage(
        UUID.randomUUID(), Action.PREVIEW, Provenance.NO_LOAD, 0, cutoffs, null);
  }

  public static ControlMessage createChecksumRequest(RangeChecksumRequest rangeChecksumRequest) {
    return new ControlMessage(
        UUID.randomUUID(), Action.PROBE, Provenance.NO_LOAD, 0, Map.of(), rangeChecksumRequest);
  }
}
