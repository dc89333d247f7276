package dev.longview.demo;

import java.time.Instant;
import java.util.List;

/** One of the insurer's members. */
record Member(long id, Instant joinedAt) {
  private static final List<String> DOMAINS = List.of("example.com", "example.net", "example.org");

  String getSubscriberKey() {
    return "M-" + id;
  }

  String getDomain() {
    return DOMAINS.get((int) (id % DOMAINS.size()));
  }

  String getEmailAddress() {
    return "member" + id + "@" + getDomain();
  }
}
