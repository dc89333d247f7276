package dev.longview.source.soap.fake;

import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A synthetic {@code Send} object.
 *
 * @param properties the further properties by their API name, such as {@code NumberSent}
 */
public record FakeJob(
    long jobId,
    long businessUnit,
    Instant sentAt,
    Instant modifiedAt,
    Map<String, Object> properties)
    implements FakeObject {
  /** Creates a completed job of the parent unit, which was last modified when it was sent. */
  public static FakeJob createCompletedJob(long jobId, Instant sentAt, long sentCount) {
    return new FakeJob(
        jobId,
        FakeEvent.PARENT_UNIT,
        sentAt,
        sentAt,
        Map.of(
            "EmailName",
            "Email " + jobId,
            "Status",
            "Complete",
            "IsAlwaysOn",
            false,
            "NumberSent",
            sentCount));
  }

  public FakeJob withProperty(String name, Object value) {
    Map<String, Object> updatedProperties = new HashMap<>(properties);
    updatedProperties.put(name, value);
    return new FakeJob(jobId, businessUnit, sentAt, modifiedAt, updatedProperties);
  }

  public FakeJob withBusinessUnit(long unit) {
    return new FakeJob(jobId, unit, sentAt, modifiedAt, properties);
  }

  public FakeJob withModifiedAt(Instant time) {
    return new FakeJob(jobId, businessUnit, sentAt, time, properties);
  }

  @Override
  public @Nullable Object getProperty(String name) {
    return properties.getOrDefault(
        name,
        switch (name) {
          case "ID" -> jobId;
          case "Client.ID" -> businessUnit;
          case "CreatedDate", "SendDate", "SentDate" -> sentAt;
          case "ModifiedDate" -> modifiedAt;
          default -> null;
        });
  }
}
