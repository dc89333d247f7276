package dev.longview.service.coverage.volume;

/** The kinds of loss that the corpus injects. */
enum LossKind {
  BUSY_HOURS("6 to 12 busy hours, all tables and units", false, false),
  BUSY_HOURS_OF_TABLE("6 to 12 busy hours, one table", true, false),
  BUSY_HOURS_OF_UNIT("6 to 12 busy hours, one unit", false, true),
  DAY_OF_UNIT("One day, one unit", false, true),
  DAY_OF_UNIT_AND_TABLE("One day, one table of one unit", true, true),
  DAYS_OF_UNIT("2 to 14 days, one unit", false, true),
  /** Not part of the target, because it leaves some events in every hour. */
  PARTIAL_DAY("95% of one day, all tables and units", false, false);

  final String description;
  final boolean singleTable;
  final boolean singleUnit;

  LossKind(String description, boolean singleTable, boolean singleUnit) {
    this.description = description;
    this.singleTable = singleTable;
    this.singleUnit = singleUnit;
  }
}
