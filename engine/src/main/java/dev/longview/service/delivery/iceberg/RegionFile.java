package dev.longview.service.delivery.iceberg;

import dev.longview.common.text.TextWrapper;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.DataFile;

/**
 * A data file, and the region that it holds. The file's name stores the region and the checksum, so
 * an Iceberg table needs no state outside itself.
 *
 * @param checksum as in {@link RowTotal}
 */
record RegionFile(Region region, long checksum, DataFile dataFile) {
  private static final Pattern NAME_PATTERN =
      Pattern.compile(".*/c(-?\\d+)_(-?\\d+)-v(\\d+)_(\\d+)-(\\p{XDigit}{1,16})-[^/]+\\.parquet");

  /** Returns a new, unique name for a data file. */
  static String createName(Region region, long checksum) {
    return TextWrapper.format(
        "c%d_%d-v%d_%d-%x-%s.parquet",
        region.firstCell(),
        region.lastCell(),
        region.afterVersion(),
        region.lastVersion(),
        checksum,
        UUID.randomUUID());
  }

  /** Parses the name of {@code dataFile}; empty if {@link #createName} did not create it. */
  static Optional<RegionFile> parse(DataFile dataFile) {
    Matcher name = NAME_PATTERN.matcher(dataFile.location());
    if (!name.matches()) {
      return Optional.empty();
    }
    Region region =
        new Region(
            Long.parseLong(name.group(1)),
            Long.parseLong(name.group(2)),
            Long.parseLong(name.group(3)),
            Long.parseLong(name.group(4)));
    return Optional.of(new RegionFile(region, Long.parseUnsignedLong(name.group(5), 16), dataFile));
  }

  RowTotal getRowTotal() {
    return new RowTotal(dataFile.recordCount(), checksum);
  }
}
