package dev.longview.benchmarks.stream;

import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.CompressionType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBufferManager;

/**
 * The RocksDB options of the Kafka Streams baseline, in addition to the Bloom filter that Streams
 * configures.
 */
public final class BaselineRocksDbConfig implements RocksDBConfigSetter {
  static {
    RocksDB.loadLibrary();
  }

  private static final Cache CACHE = new LRUCache(512 << 20);
  private static final WriteBufferManager WRITE_BUFFERS = new WriteBufferManager(256 << 20, CACHE);

  @Override
  public void setConfig(String store, Options options, Map<String, Object> streamsSettings) {
    BlockBasedTableConfig tableConfig = (BlockBasedTableConfig) options.tableFormatConfig();
    options.setTableFormatConfig(tableConfig.setBlockCache(CACHE));
    options.setWriteBufferManager(WRITE_BUFFERS);
    options.setCompressionType(CompressionType.LZ4_COMPRESSION);
    // The lookup of a new event is a miss, so Bloom filters help on every level and on the
    // memtable.
    options.setOptimizeFiltersForHits(false);
    options.setMemtablePrefixBloomSizeRatio(0.05);
    options.setMemtableWholeKeyFiltering(true);
  }

  @Override
  public void close(String store, Options options) {}
}
