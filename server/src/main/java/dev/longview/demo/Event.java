package dev.longview.demo;

import dev.longview.config.Settings;
import java.time.Instant;
import java.time.LocalDate;

/**
 * A tracking event of one email.
 *
 * @param isFirst whether it is the first of its type for that email; written as {@code IsUnique}
 * @param link the target page of a click; otherwise empty
 */
record Event(Type type, Mailing mailing, Member member, Instant at, boolean isFirst, String link) {
  /** The event type, with the names of its table, its data view file and its extract file. */
  enum Type {
    SENT("sent", "Sent", "Sent", "Sent"),
    OPEN("opens", "Opens", "Opens", "Open"),
    CLICK("clicks", "Clicks", "Clicks", "Click"),
    BOUNCE("bounces", "Bounces", "Bounces", "Bounce"),
    UNSUBSCRIBE("unsubscribes", "Unsubscribes", "Unsubs", "Unsubscribe"),
    COMPLAINT("complaints", "Complaints", "Complaints", "Complaint");

    final String table;
    final String dataViewFile;
    final String extractFile;
    final String eventType;

    Type(String table, String dataViewFile, String extractFile, String eventType) {
      this.table = table;
      this.dataViewFile = dataViewFile;
      this.extractFile = extractFile;
      this.eventType = eventType;
    }
  }

  LocalDate getDay() {
    return LocalDate.ofInstant(at, Settings.DEFAULT_ZONE);
  }

  /** Whether the event gets its own row in a history, which stores only one open per email. */
  boolean isDistinct() {
    return isFirst || type != Type.OPEN;
  }

  String getUrl() {
    return "https://members.example.com/" + link;
  }
}
