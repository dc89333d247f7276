package dev.longview.schema.parse;

import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;

/**
 * Looks up a zone's offset at a local time, and caches it for the interval between two transitions.
 */
final class ZoneOffsets {
  private final ZoneId zone;
  private long cachedFromSecond = Long.MAX_VALUE;
  private long cachedUntilSecond = Long.MIN_VALUE;
  private int offsetSeconds;

  ZoneOffsets(ZoneId zone) {
    this.zone = zone;
  }

  /**
   * Returns the offset in seconds. An ambiguous local time, in a daylight saving overlap, resolves
   * to its first occurrence.
   */
  int getOffsetSeconds(long localSecond) {
    if (localSecond < cachedFromSecond || localSecond >= cachedUntilSecond) {
      refreshCache(LocalDateTime.ofEpochSecond(localSecond, 0, ZoneOffset.UTC));
    }
    return offsetSeconds;
  }

  private void refreshCache(LocalDateTime local) {
    ZoneRules rules = zone.getRules();
    ZoneOffset offset = rules.getOffset(local);
    if (!rules.isValidOffset(local, offset)) {
      throw new BadValueException("is a time that clocks skipped in " + zone + "; check the zone");
    }
    ZoneOffsetTransition previous = rules.previousTransition(local.toInstant(offset).plusNanos(1));
    ZoneOffsetTransition next = rules.nextTransition(local.toInstant(offset));
    offsetSeconds = offset.getTotalSeconds();
    cachedFromSecond =
        previous == null
            ? Long.MIN_VALUE
            : previous.toEpochSecond()
                + Math.max(offsetSeconds, previous.getOffsetBefore().getTotalSeconds());
    cachedUntilSecond = next == null ? Long.MAX_VALUE : next.toEpochSecond() + offsetSeconds;
  }
}
