package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.faults.ReferenceModel.RowKey;
import dev.longview.testing.TestHistory.Result;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.Map;

/** A consumer that maintains a copy of {@code opens} from deltas only. */
final class Replica implements Task {
  private final Map<RowKey, Long> rows = new HashMap<>();
  private long unacknowledgedVersion;
  private boolean done;
  private boolean mayHaveExpired;
  private boolean needsFullResync;

  Map<RowKey, Long> getRows() {
    return rows;
  }

  /** Marks this task as not done, so that the next attempt reads the next delta. */
  Replica resetTask() {
    done = false;
    return this;
  }

  /**
   * Versions expire by age, so after a forward clock jump the consumer may legitimately need a full
   * resync.
   */
  void setClockJumped(boolean clockJumped) {
    mayHaveExpired = clockJumped;
  }

  @Override
  public void attempt(Runner runner) {
    if (unacknowledgedVersion > 0 && !acknowledge(runner)) {
      return;
    }
    Result delta =
        needsFullResync
            ? null
            : runner.run("delta", "opens", "--cursor", "copy", "--format", "json");
    if (delta != null) {
      handleExpiredVersion(delta);
    }
    if (needsFullResync) {
      delta = runner.run("delta", "opens", "--since", "0", "--format", "json");
      if (delta.status() == 0) {
        rows.clear();
        needsFullResync = false;
      }
    }
    Deployment.assertActionableError(delta);
    if (delta.status() == 0) {
      delta.parseJson().forEach(this::applyChange);
      done = unacknowledgedVersion == 0 || acknowledge(runner);
    }
  }

  @Override
  public boolean isDone() {
    return done;
  }

  private boolean acknowledge(Runner runner) {
    Result result = runner.run("ack", "copy", Long.toString(unacknowledgedVersion));
    Deployment.assertActionableError(result);
    handleExpiredVersion(result);
    if (result.status() == 0 || needsFullResync) {
      unacknowledgedVersion = 0;
    }
    return result.status() == 0;
  }

  private void handleExpiredVersion(Result result) {
    if (result.status() == 3) {
      assertThat(mayHaveExpired).as(result.err()).isTrue();
      needsFullResync = true;
    }
  }

  private void applyChange(JsonNode row) {
    RowKey key = new RowKey("opens", row.get("JobID").asLong(), row.get("SubscriberID").asLong());
    String change = row.get("_change").asText();
    unacknowledgedVersion = row.get("_version").asLong();
    if (change.equals("delete")) {
      rows.remove(key);
    } else {
      Long previousDate =
          rows.put(key, OffsetDateTime.parse(row.get("EventDate").asText()).toEpochSecond());
      assertThat(change)
          .as("the delta's change to %s", key)
          .isEqualTo(previousDate == null ? "insert" : "update");
    }
  }
}
