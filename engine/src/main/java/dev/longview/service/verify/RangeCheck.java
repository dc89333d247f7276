package dev.longview.service.verify;

import static java.util.Objects.requireNonNull;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.verify.Difference.Problem;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.control.RangeChecksumRequest;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Collects the fingerprints that the history topic implies, and compares the state store with them.
 * Each request costs a commit, so it compares the sum of several key ranges first, then the sum of
 * each range, and then the keys of each range whose sum differs. A row that has changed since the
 * history topic was read is ignored.
 */
final class RangeCheck {
  private static final int MAX_RANGE_BYTES = RangeChecksumRequest.MAX_LISTING_BYTES / 2;
  private static final int MAX_PENDING_RANGES =
      RangeChecksumRequest.MAX_SUMMED_BYTES / RangeChecksumRequest.MAX_LISTING_BYTES;

  private record CandidateDifference(Bytes key, Problem problem) {}

  /** A key range whose listing fits in one response. */
  private static final class KeyRange {
    final byte @Nullable [] after;

    /** For each key: the length-prefixed key, then 0 if it is deleted, or 1 and its fingerprint. */
    final ByteOutput expectedEntries = new ByteOutput();

    final List<CandidateDifference> candidates = new ArrayList<>();
    byte @Nullable [] upTo;
    long expectedSum;
    int sizeBytes;

    KeyRange(byte @Nullable [] after) {
      this.after = after;
    }

    void addCandidate(byte[] key, Problem problem) {
      candidates.add(new CandidateDifference(Bytes.wrap(key), problem));
    }
  }

  private final KafkaRuntime kafkaRuntime;
  private final TableDefinition table;
  private final Map<TopicPartition, Long> readEndOffsets;
  private final VerificationReport.Builder reportBuilder;
  private final boolean checksState;
  private final List<KeyRange> pendingRanges = new ArrayList<>();
  private KeyRange currentRange = new KeyRange(null);

  RangeCheck(
      KafkaRuntime kafkaRuntime,
      TableDefinition table,
      Map<TopicPartition, Long> readEndOffsets,
      boolean checksState,
      VerificationReport.Builder reportBuilder) {
    this.checksState = checksState;
    this.kafkaRuntime = kafkaRuntime;
    this.table = table;
    this.readEndOffsets = readEndOffsets;
    this.reportBuilder = reportBuilder;
  }

  void expectInState(byte[] key, long fingerprint) {
    currentRange
        .expectedEntries
        .writeLengthPrefixed(key)
        .writeByte(1)
        .writeBigEndian(fingerprint, Long.BYTES);
    currentRange.expectedSum += fingerprint;
  }

  /** Records that the last record of {@code key} in the history topic is a tombstone. */
  void expectDeleted(byte[] key) {
    currentRange.expectedEntries.writeLengthPrefixed(key).writeByte(0);
  }

  void addCandidate(byte[] key, Problem problem) {
    currentRange.addCandidate(key, problem);
  }

  /**
   * Records that all keys up to {@code key} have been added, and ends the range once it reaches
   * {@code MAX_RANGE_BYTES}.
   */
  void advanceTo(byte[] key) {
    currentRange.sizeBytes += key.length + RangeChecksumRequest.ENTRY_OVERHEAD_BYTES;
    if (currentRange.sizeBytes >= MAX_RANGE_BYTES) {
      currentRange.upTo = key;
      pendingRanges.add(currentRange);
      // Candidates take more heap than expected entries, so only those of one range are retained.
      if (pendingRanges.size() == MAX_PENDING_RANGES || !currentRange.candidates.isEmpty()) {
        checkPendingRanges();
      }
      currentRange = new KeyRange(key);
    }
  }

  void finish() {
    pendingRanges.add(currentRange);
    checkPendingRanges();
  }

  private void checkPendingRanges() {
    boolean hasStateDifference = checksState && !hasExpectedSum(pendingRanges);
    for (KeyRange range : pendingRanges) {
      if (hasStateDifference && (pendingRanges.size() == 1 || !hasExpectedSum(List.of(range)))) {
        compareListings(range);
      }
      if (!range.candidates.isEmpty()) {
        reportCandidates(range);
      }
      range.candidates.clear();
    }
    pendingRanges.clear();
  }

  /** Requests the state's sum over {@code ranges}, which are adjacent. */
  private boolean hasExpectedSum(List<KeyRange> ranges) {
    List<RangeChecksumRequest.Result> results =
        requestChecksums(
            new RangeChecksumRequest(
                table.name(), ranges.getFirst().after, ranges.getLast().upTo, false));
    return results.stream().allMatch(RangeChecksumRequest.Result::complete)
        && results.stream().mapToLong(RangeChecksumRequest.Result::sum).sum()
            == ranges.stream().mapToLong(range -> range.expectedSum).sum();
  }

  private void reportCandidates(KeyRange range) {
    Set<Bytes> changedKeys =
        readChangedKeys(new RangeChecksumRequest(table.name(), range.after, range.upTo, false));
    mergeCandidates(range.candidates).stream()
        .filter(candidate ->
            candidate.problem() == Problem.DOUBLED_IN_HISTORY
                || !changedKeys.contains(candidate.key()))
        .forEach(candidate ->
            reportBuilder.add(
                new Difference(
                    table.name(),
                    new KeyCodec(table).formatKey(candidate.key().get()),
                    candidate.problem())));
  }

  /**
   * Combines the candidates of each key. If the read model and the state store agree with each
   * other but not with Kafka, that is one record lost from Kafka.
   */
  private static List<CandidateDifference> mergeCandidates(List<CandidateDifference> candidates) {
    Map<Bytes, Set<Problem>> problemsByKey = new LinkedHashMap<>();
    candidates.forEach(candidate ->
        problemsByKey
            .computeIfAbsent(candidate.key(), _ -> EnumSet.noneOf(Problem.class))
            .add(candidate.problem()));
    List<CandidateDifference> merged = new ArrayList<>();
    problemsByKey.forEach((key, problems) -> {
      if (problems.contains(Problem.LOST_FROM_HISTORY)) {
        merged.add(new CandidateDifference(key, Problem.LOST_FROM_HISTORY));
      } else if (problems.containsAll(
          Set.of(Problem.MISSING_FROM_READ_MODEL, Problem.MISSING_FROM_STATE))) {
        merged.add(new CandidateDifference(key, Problem.DELETE_LOST_FROM_HISTORY));
      } else {
        problems.forEach(problem -> merged.add(new CandidateDifference(key, problem)));
      }
    });
    return merged;
  }

  private List<RangeChecksumRequest.Result> requestChecksums(RangeChecksumRequest request) {
    return kafkaRuntime
        .getTopologyClient()
        .sendControlMessage(ControlMessage.createChecksumRequest(request))
        .stream()
        .map(response -> requireNonNull(response.checksumResult()))
        .toList();
  }

  private void compareListings(KeyRange range) {
    Map<Bytes, Long> expectedFingerprints = new LinkedHashMap<>();
    Set<Bytes> deletedKeys = new HashSet<>();
    ByteInput entries = new ByteInput(range.expectedEntries.toByteArray());
    while (entries.hasRemaining()) {
      Bytes key = Bytes.wrap(entries.readBytes(entries.readLength()));
      if (entries.readByte() == 0) {
        deletedKeys.add(key);
      } else {
        expectedFingerprints.put(key, entries.readBigEndian(Long.BYTES));
      }
    }
    List<RangeChecksumRequest.Result> results =
        requestChecksums(new RangeChecksumRequest(table.name(), range.after, range.upTo, true));
    for (RangeChecksumRequest.Result result : results) {
      ByteInput listing = new ByteInput(result.listing());
      while (listing.hasRemaining()) {
        byte[] key = listing.readBytes(listing.readLength());
        long actualFingerprint = listing.readBigEndian(Long.BYTES);
        Long expectedFingerprint = expectedFingerprints.remove(Bytes.wrap(key));
        if (expectedFingerprint == null) {
          range.addCandidate(
              key,
              deletedKeys.contains(Bytes.wrap(key))
                  ? Problem.EXTRA_IN_STATE
                  : Problem.ONLY_IN_STATE);
        } else if (expectedFingerprint != actualFingerprint) {
          range.addCandidate(key, Problem.DIFFERS_IN_STATE);
        }
      }
    }
    // A truncated listing has already revealed extra rows, and can't show which keys are missing.
    if (results.stream().allMatch(RangeChecksumRequest.Result::complete)) {
      expectedFingerprints
          .keySet()
          .forEach(key -> range.addCandidate(key.get(), Problem.MISSING_FROM_STATE));
    }
  }

  private Set<Bytes> readChangedKeys(RangeChecksumRequest range) {
    Set<Bytes> changedKeys = new HashSet<>();
    try (TopicReader reader = TopicReader.from(kafkaRuntime.getKafkaClients(), readEndOffsets)) {
      reader.readToEnd(record -> {
        if (range.containsKey(record.key())) {
          changedKeys.add(Bytes.wrap(record.key()));
        }
      });
    }
    return changedKeys;
  }
}
