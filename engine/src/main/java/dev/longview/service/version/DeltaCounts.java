package dev.longview.service.version;

/** The numbers of a table's net changes between two versions. */
public record DeltaCounts(
    String table,
    long fromVersion,
    long toVersion,
    long insertCount,
    long updateCount,
    long deleteCount) {}
