package dev.longview.service.coverage.volume;

/** A range of whole hours in which a series has implausibly few events. */
public record Deficit(TimeRange range, long observedCount, long expectedCount) {}
