package dev.longview.demo;

import dev.longview.config.Settings;
import dev.longview.service.coverage.Gap;
import dev.longview.storage.metadata.Days;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;

/** The dates of the demo scenario, relative to the day on which it runs. */
record Timeline(LocalDate today) {
  /** Returns the simulated period: fourteen months, up to yesterday. */
  Days getHistoryDays() {
    return new Days(today.minusMonths(14), getYesterday());
  }

  /**
   * Returns the days that have expired from the data views and exist only in the archive of nightly
   * copies.
   */
  Days getArchiveDays() {
    return new Days(getHistoryDays().from(), getDataViewDays().from().minusDays(1));
  }

  /** Returns the days on which the nightly copy was suspended. */
  Days getOutageDays() {
    LocalDate from = today.minusMonths(8).with(DayOfWeek.WEDNESDAY);
    return new Days(from, from.plusDays(9));
  }

  /** Returns the days that the data views contain when the scenario starts, two nights ago. */
  Days getDataViewDays() {
    return new Days(
        getRerunDay().minusDays(Gap.DATA_VIEW_RETENTION_DAYS), getRerunDay().minusDays(1));
  }

  LocalDate getRerunDay() {
    return today.minusDays(2);
  }

  LocalDate getYesterday() {
    return today.minusDays(1);
  }

  Instant toInstant(LocalDate day, int hour, int minute) {
    return day.atTime(hour, minute).atZone(Settings.DEFAULT_ZONE).toInstant();
  }
}
