package dev.longview.service.coverage.volume;

import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;

/**
 * The predictors of a unit's responses in each hour: moving averages of its sends at several time
 * scales, a constant, and the local hour of the week.
 */
final class RecentSends {
  /**
   * The weight of the past in each average: time scales of 0, 2, 10, 48 and 300 hours, and
   * infinity.
   */
  static final float[] DECAY_FACTORS = {0, 0.6f, 0.905f, 0.9794f, 0.99667f, 1};

  /** The number of predictors of an hour. The last is the constant. */
  static final int PREDICTOR_COUNT = 6;

  /** The hours from the first send onward for which there are predictors. */
  final Hours hours;

  final EventSpan sent;

  /** {@link #PREDICTOR_COUNT} consecutive values for each of {@link #hours}. */
  final float[] predictors;

  /** The local hour of the week, from 0 to 167, for each of {@link #hours}. */
  final short[] hoursOfWeek;

  RecentSends(EventSpan sent, int endHour, ZoneId zone) {
    this.sent = sent;
    hours = new Hours(sent.hours.from(), endHour);
    predictors = new float[hours.length() * PREDICTOR_COUNT];
    fillPredictors();
    hoursOfWeek = listHoursOfWeek(hours, zone.getRules());
  }

  private void fillPredictors() {
    long[] totals = sent.cumulativeCounts;
    float[] values = predictors;
    float meanCount = (float) sent.getTotalCount() / sent.hours.length();
    for (int index = 0, offset = 0; offset < values.length; index++, offset += PREDICTOR_COUNT) {
      float count = index + 1 < totals.length ? totals[index + 1] - totals[index] : 0;
      values[offset] = count;
      for (int scale = 1; scale < PREDICTOR_COUNT - 1; scale++) {
        float previous = index == 0 ? 0 : values[offset - PREDICTOR_COUNT + scale];
        // The tiny term keeps an average from decaying to a subnormal number, which is slow.
        values[offset + scale] = count + 1e-15f + DECAY_FACTORS[scale] * (previous - count);
      }
      values[offset + PREDICTOR_COUNT - 1] = meanCount;
    }
  }

  private static short[] listHoursOfWeek(Hours hours, ZoneRules rules) {
    short[] hoursOfWeek = new short[hours.length()];
    int index = 0;
    while (index < hoursOfWeek.length) {
      long epochHour = (long) hours.from() + index;
      Instant time = Instant.ofEpochSecond(epochHour * TimeRange.SECONDS_PER_HOUR);
      ZoneOffsetTransition transition = rules.nextTransition(time);
      long end =
          transition == null
              ? hoursOfWeek.length
              : Math.ceilDiv(transition.toEpochSecond(), TimeRange.SECONDS_PER_HOUR) - hours.from();
      int offsetHours = rules.getOffset(time).getTotalSeconds() / TimeRange.SECONDS_PER_HOUR;
      int hourOfWeek = Math.floorMod(epochHour + offsetHours, Hours.PER_WEEK);
      for (; index < end && index < hoursOfWeek.length; index++) {
        hoursOfWeek[index] = (short) hourOfWeek;
        hourOfWeek = hourOfWeek == Hours.PER_WEEK - 1 ? 0 : hourOfWeek + 1;
      }
    }
    return hoursOfWeek;
  }
}
