package dev.longview.runtime;

import dev.longview.common.text.TerminalEscaper;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An operation that holds or has requested the writer lock. On a cluster it is encoded in the
 * {@code client.id} of its election member, so it is visible exactly as long as that membership.
 */
record LockOwner(String operation, long processId, Instant since) {
  /**
   * Matches {@link #toClientId} followed by the unique suffix that {@code LeaderElection} appends.
   */
  private static final Pattern CLIENT_ID =
      Pattern.compile("longview-(\\d{1,18})-(\\d{1,12})-(.+)@[^@]+");

  static LockOwner create(String operation) {
    return new LockOwner(
        operation, ProcessHandle.current().pid(), Instant.now().truncatedTo(ChronoUnit.SECONDS));
  }

  static Optional<LockOwner> parseClientId(String clientId) {
    Matcher fields = CLIENT_ID.matcher(clientId);
    if (!fields.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        new LockOwner(
            fields.group(3),
            Long.parseLong(fields.group(1)),
            Instant.ofEpochSecond(Long.parseLong(fields.group(2)))));
  }

  String toClientId() {
    return "longview-%s-%s-%s".formatted(processId, since.getEpochSecond(), operation);
  }

  /**
   * Formats the message for a waiting operation. {@code host} is the owner's address, or empty for
   * the local machine.
   */
  String formatWaitMessage(String host) {
    return "Waiting for the writer lock: " + describe(host);
  }

  String describe(String host) {
    return TerminalEscaper.escapeLine(
        "`%s` (process %s%s) has been running since %s."
            .formatted(operation, processId, host.isEmpty() ? "" : " on " + host, since));
  }
}
