package dev.longview.benchmarks.stream;

import dev.longview.benchmarks.harness.TempDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.ConfigOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.OptionsUtil;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/** Measures the RocksDB stores that a contender has left on disk. */
final class RocksDbFiles {
  private RocksDbFiles() {}

  /**
   * Compacts every store under {@code directory} and returns their total size, or 0 if there is no
   * store.
   */
  static long compactAndMeasureBytes(Path directory) throws IOException, RocksDBException {
    RocksDB.loadLibrary();
    List<Path> stores;
    try (Stream<Path> paths = Files.walk(directory)) {
      stores = paths.filter(path -> Files.exists(path.resolve("CURRENT"))).toList();
    }
    for (Path store : stores) {
      compactStore(store.toString());
    }
    return stores.isEmpty() ? 0 : TempDirectory.computeSizeBytes(directory);
  }

  /** Opens the store with its persisted options, including compression, and compacts it fully. */
  private static void compactStore(String store) throws RocksDBException {
    List<ColumnFamilyDescriptor> families = new ArrayList<>();
    List<ColumnFamilyHandle> handles = new ArrayList<>();
    try (ConfigOptions configOptions = new ConfigOptions();
        DBOptions options = new DBOptions();
        CompactRangeOptions compactOptions = new CompactRangeOptions()) {
      compactOptions.setBottommostLevelCompaction(
          CompactRangeOptions.BottommostLevelCompaction.kForce);
      OptionsUtil.loadLatestOptions(configOptions, store, options, families);
      try (RocksDB database = RocksDB.open(options, store, families, handles)) {
        for (ColumnFamilyHandle handle : handles) {
          database.compactRange(handle, null, null, compactOptions);
        }
      }
    }
  }
}
