package dev.longview.service.query;

import dev.longview.common.Notice;
import dev.longview.common.text.TextWrapper;
import dev.longview.service.coverage.MissingCoverage;
import dev.longview.storage.metadata.Days;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * The result of an {@link InactiveSegmentRequest}. To list its members, run {@link #MEMBERS_QUERY}
 * on the snapshot that produced it, before another segment is computed on that snapshot.
 *
 * @param fromSubscribers whether the base population is the subscribers table, rather than the
 *     recipients of an email
 * @param baseCount the size of the base population
 * @param missingKeyCount how many more people were excluded because no row has their SubscriberKey
 * @param unknownBounceCount how many people in the base population are not flagged as bounced, but
 *     have a bounce of unknown category
 * @param flaggedOnlyCount how many people in the base population have activity in the window, all
 *     of which is flagged as a likely machine open or scanner click
 * @param ignoredGaps missing coverage that may make the membership wrong; empty unless gaps were
 *     allowed
 * @param nonBlockingGaps missing coverage that may make other columns wrong, but doesn't affect
 *     membership
 * @param warnings the reasons other than coverage for which an active person may be listed
 */
public record InactiveSegment(
    InactiveSegmentRequest request,
    Days window,
    boolean fromSubscribers,
    long baseCount,
    long inactiveCount,
    long missingKeyCount,
    long unknownBounceCount,
    long flaggedOnlyCount,
    List<MissingCoverage> ignoredGaps,
    List<MissingCoverage> nonBlockingGaps,
    List<Notice> warnings) {

  /** Selects the segment's members. The column names are valid field names of a data extension. */
  public static final String MEMBERS_QUERY =
      """
      SELECT SubscriberKey, SubscriberID, first_send AS FirstSend, last_send AS LastSend,
        sends AS SendsInWindow, last_open AS LastOpen, last_click AS LastClick,
        unsubscribed AS Unsubscribed, bounced AS Bounced, complained AS Complained
      FROM temp.inactive_members ORDER BY SubscriberKey
      """;

  /** Returns the fraction of the base population that is inactive, from 0 to 1. */
  public double computeInactiveFraction() {
    return baseCount == 0 ? 0 : (double) inactiveCount / baseCount;
  }

  /** Returns one line each for the inactive fraction, the window, the base and the other counts. */
  public List<String> formatSummary() {
    List<String> lines = new ArrayList<>();
    lines.add(
        TextWrapper.format(
            "Inactive: %,d of %,d people (%.1f%%).",
            inactiveCount, baseCount, 100 * computeInactiveFraction()));
    lines.add(
        "Window:   no %s from %s to %s."
            .formatted(
                request.clicksOnly() ? "click" : "open and no click",
                window.from(),
                request.at() == null ? "now" : window.to()));
    lines.add("Base:     " + describeBase() + ".");
    lines.add(
        TextWrapper.format(
            "Flagged:  %,d active only through likely machine opens or scanner clicks, which %s.",
            flaggedOnlyCount,
            request.humanOnly() ? "don't count as activity" : "count as activity here"));
    if (missingKeyCount > 0) {
      lines.add(TextWrapper.format("Left out: %,d with no SubscriberKey.", missingKeyCount));
    }
    if (unknownBounceCount > 0) {
      lines.add(
          TextWrapper.format(
              "Unknown:  %,d with a bounce of unknown category, which doesn't count as bounced.",
              unknownBounceCount));
    }
    return lines;
  }

  private String describeBase() {
    StringJoiner description = new StringJoiner("; ");
    description.add(
        fromSubscribers
            ? "subscribers, less those who joined since " + window.from()
            : "everyone who was sent an email in the window");
    if (request.businessUnit() != null) {
      description.add("with a send, open or click in business unit " + request.businessUnit());
    }
    if (request.minSends() > 0) {
      description.add(request.minSends() + " or more sends in the window");
    }
    if (request.mailableOnly()) {
      description.add("not unsubscribed, bounced or complained");
    }
    return description.toString();
  }
}
