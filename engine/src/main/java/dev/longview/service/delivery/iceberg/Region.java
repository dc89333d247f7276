package dev.longview.service.delivery.iceberg;

/**
 * The rows that one data file holds: those of a range of {@linkplain CellScheme cells} that a range
 * of versions wrote, and that the delivered version contains.
 *
 * <p>A later write has a higher version, so no row ever enters a region. A data file is therefore
 * up to date exactly if its region still has as many rows as the file.
 *
 * @param lastCell inclusive
 * @param afterVersion exclusive
 * @param lastVersion inclusive
 */
record Region(long firstCell, long lastCell, long afterVersion, long lastVersion) {
  boolean containsVersion(long version) {
    return version > afterVersion && version <= lastVersion;
  }
}
