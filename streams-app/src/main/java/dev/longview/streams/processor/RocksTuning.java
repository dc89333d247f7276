package dev.longview.streams.processor;

import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBufferManager;

/** RocksDB's options. Streams creates this class by name, once for each store. */
public final class RocksTuning implements RocksDBConfigSetter {
  static {
    RocksDB.loadLibrary();
  }

  // One budget for the process, so that memory doesn't grow with the number of partitions.
  private static final Cache CACHE = new LRUCache(192 << 20);
  private static final WriteBufferManager WRITE_BUFFERS = new WriteBufferManager(64 << 20, CACHE);

  @Override
  public void setConfig(String store, Options options, Map<String, Object> streamsSettings) {
    BlockBasedTableConfig tableConfig = (BlockBasedTableConfig) options.tableFormatConfig();
    tableConfig.setBlockCache(CACHE);
    // Every lookup is a seek, which a Bloom filter can't help.
    tableConfig.setFilterPolicy(null);
    options.setTableFormatConfig(tableConfig);
    options.setWriteBufferManager(WRITE_BUFFERS);
    // Fingerprints are incompressible, and RocksDB stores them uncompressed; full rows do compress.
    options.setCompressionType(CompressionType.LZ4_COMPRESSION);
    // Blocks are rewritten often, and Streams' universal style would keep up to three copies.
    options.setCompactionStyle(CompactionStyle.LEVEL);
    options.setLevel0FileNumCompactionTrigger(2);
    options.setMaxBytesForLevelBase(32 << 20);
    // Each command reopens the store, and each open starts a new info log file.
    options.setKeepLogFileNum(2);
  }

  @Override
  public void close(String store, Options options) {}
}
