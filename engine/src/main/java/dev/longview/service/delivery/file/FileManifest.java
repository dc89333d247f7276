package dev.longview.service.delivery.file;

import java.util.List;

/** The JSON file that follows the data files of a delivery. */
record FileManifest(long version, List<Entry> files, List<String> warnings) {
  /** {@code replacesTable} is false for a delta. */
  record Entry(String table, String file, long rows, boolean replacesTable) {}
}
