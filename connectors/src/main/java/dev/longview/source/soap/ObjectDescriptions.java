package dev.longview.source.soap;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Asks the API once for each object type which properties can be retrieved, because a Retrieve call
 * with any other property fails. Thread-safe.
 */
final class ObjectDescriptions {
  private final RetrieveCall call;
  private final Backoff backoff;
  private final Lock lock = new ReentrantLock();
  private final Map<String, ObjectType> retrievableTypes = new HashMap<>();
  private final Map<String, List<Property>> omittedProperties = new ConcurrentSkipListMap<>();

  ObjectDescriptions(RetrieveCall call, Backoff backoff) {
    this.call = call;
    this.backoff = backoff;
  }

  /**
   * Returns {@code type} with only its retrievable properties. If the API refuses to describe it,
   * all properties remain, and the Retrieve call reports any error.
   *
   * @throws RetrieveException if a property of the primary key is not retrievable
   */
  ObjectType selectRetrievable(ObjectType type) throws InterruptedException {
    lock.lockInterruptibly();
    try {
      ObjectType retrievableType = retrievableTypes.get(type.name());
      if (retrievableType == null) {
        retrievableType = removeUnretrievable(type, fetchRetrievableNames(type));
        retrievableTypes.put(type.name(), retrievableType);
      }
      return retrievableType;
    } finally {
      lock.unlock();
    }
  }

  /** Returns the properties that are not requested, by the name of each type that has any. */
  Map<String, List<Property>> getOmittedProperties() {
    return Collections.unmodifiableMap(omittedProperties);
  }

  private Optional<Set<String>> fetchRetrievableNames(ObjectType type) throws InterruptedException {
    for (int failureCount = 1; ; failureCount++) {
      try {
        return call.describe(type);
      } catch (RetriableRequestException failure) {
        backoff.backOffAfterFailure(failure, failureCount);
      }
    }
  }

  private ObjectType removeUnretrievable(ObjectType type, Optional<Set<String>> retrievableNames) {
    List<Property> omitted =
        type.properties().stream()
            .filter(property ->
                retrievableNames
                    .filter(names -> !names.contains(property.getApiName()))
                    .isPresent())
            .toList();
    List<String> omittedKeyNames =
        omitted.stream().filter(type::isKeyProperty).map(Property::getApiName).toList();
    if (!omittedKeyNames.isEmpty()) {
      throw new RetrieveException(
          "Marketing Cloud describes %s of %s as not retrievable, and a row of %s can't be identified without it. Ask Salesforce's support to enable it, or load the table from files."
              .formatted(String.join(", ", omittedKeyNames), type.name(), type.table().name()),
          null);
    }
    if (!omitted.isEmpty()) {
      omittedProperties.put(type.name(), omitted);
    }
    return type.withProperties(
        type.properties().stream().filter(property -> !omitted.contains(property)).toList());
  }
}
