package dev.longview.benchmarks.workload;

import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.Locale;

/** The kinds of input that contenders are compared on. */
public enum Workload {
  CAMPAIGNS,
  TRIGGERED,
  BACKFILL,
  /** The campaigns, loaded into a history that already contains them. */
  REPLAY,
  /** A user-declared table with string keys. */
  ORDERS;

  public Events generateEvents(TrafficGenerator trafficGenerator, long rowCount) {
    return switch (this) {
      case CAMPAIGNS, REPLAY -> trafficGenerator.generateCampaigns(rowCount);
      case TRIGGERED -> trafficGenerator.generateTriggeredSends(rowCount);
      case BACKFILL -> trafficGenerator.generateBackfill(rowCount);
      case ORDERS -> trafficGenerator.generateOrders(rowCount);
    };
  }

  public List<TableDefinition> listInputTables() {
    return this == ORDERS ? List.of(Tables.ORDERS) : Tables.ENGAGEMENT;
  }

  public String getLabel() {
    return name().toLowerCase(Locale.ROOT);
  }
}
