package dev.longview.service.coverage.volume;

import static java.time.DayOfWeek.TUESDAY;

import java.time.LocalDate;

/** Sending patterns whose complete histories must have no gap. */
enum SenderProfile {
  EVERY_DAY,
  WEEKENDS_OFF,
  CLOSED_AT_CHRISTMAS,
  SMALL_EVERY_DAY,
  SMALL_WEEKENDS_OFF,
  WEEKLY,
  SMALL_WEEKLY,
  MONTHLY,
  SMALL_MONTHLY,
  IRREGULAR,
  GROWING;

  int sampleSendCount(LocalDate day, CountSampler sampler) {
    boolean christmas = day.getDayOfYear() > 355 || day.getDayOfYear() < 3;
    boolean newsletter = day.getDayOfWeek() == TUESDAY && !christmas;
    int largeCount = 4000 + sampler.sampleIndex(8000);
    return switch (this) {
      case EVERY_DAY -> largeCount;
      case WEEKENDS_OFF -> isWorkingDay(day) ? largeCount : 0;
      case CLOSED_AT_CHRISTMAS -> isWorkingDay(day) && !christmas ? largeCount : 0;
      case SMALL_EVERY_DAY -> 400;
      case SMALL_WEEKENDS_OFF -> isWorkingDay(day) ? largeCount / 100 : 0;
      case WEEKLY -> newsletter ? 50_000 : 0;
      case SMALL_WEEKLY -> newsletter ? 400 : 0;
      case MONTHLY -> day.getDayOfMonth() == 5 ? 50_000 : 0;
      case SMALL_MONTHLY -> day.getDayOfMonth() == 5 && day.getMonthValue() != 8 ? 900 : 0;
      case IRREGULAR -> sampler.sampleIndex(9) == 0 ? 500 + sampler.sampleIndex(20_000) : 0;
      case GROWING ->
          day.isAfter(LocalDate.of(2026, 6, 1)) || sampler.sampleIndex(12) == 0 ? 3000 : 0;
    };
  }

  static boolean isWorkingDay(LocalDate day) {
    return day.getDayOfWeek().getValue() <= 5 && !GeneratedCalendar.isHoliday(day);
  }
}
