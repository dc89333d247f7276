package dev.longview.storage.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.zip.CRC32C;

/**
 * A local copy of consecutive records of the metadata topic that are all {@linkplain
 * MetadataTypes#ERASURE_DIGESTS digest chunks}. The file has a header, and then the JSON of each
 * chunk. Each part has a checksum, so the file is never synced.
 *
 * @param firstOffset the offset of the first record
 * @param endOffset the offset after the last record
 * @param extents by entry id, in the order of the records
 */
record ChunkFile(
    Path path, long firstOffset, long endOffset, SequencedMap<String, Extent> extents) {
  /** The location and the checksum of one chunk's JSON. */
  record Extent(long position, int length, int checksum) {}

  static ChunkFile write(Path path, long firstOffset, long endOffset, List<MetadataRecord> records)
      throws IOException {
    ByteArrayOutputStream header = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(header)) {
      out.writeLong(firstOffset);
      out.writeLong(endOffset);
      for (MetadataRecord record : records) {
        byte[] json = encodeJson(record);
        out.writeUTF(record.id());
        out.writeInt(json.length);
        out.writeInt(computeChecksum(json));
      }
    }
    // Named with a suffix until it is complete, so that a reader ignores and deletes it.
    Path partial = path.resolveSibling(path.getFileName() + ".partial");
    try (DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new FileOutputStream(partial.toFile())))) {
      out.writeInt(header.size());
      out.writeInt(computeChecksum(header.toByteArray()));
      header.writeTo(out);
      for (MetadataRecord record : records) {
        out.write(encodeJson(record));
      }
    }
    return open(Files.move(partial, path, StandardCopyOption.ATOMIC_MOVE));
  }

  /** Reads the header, and throws if it is corrupt. */
  static ChunkFile open(Path path) throws IOException {
    Extent headerExtent;
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
      headerExtent = new Extent(2 * Integer.BYTES, file.readInt(), file.readInt());
    }
    DataInputStream header =
        new DataInputStream(new ByteArrayInputStream(readExtent(path, headerExtent)));
    long firstOffset = header.readLong();
    long endOffset = header.readLong();
    SequencedMap<String, Extent> extents = new LinkedHashMap<>();
    long position = headerExtent.position() + headerExtent.length();
    while (header.available() > 0) {
      String id = header.readUTF();
      Extent extent = new Extent(position, header.readInt(), header.readInt());
      extents.put(id, extent);
      position += extent.length();
    }
    return new ChunkFile(path, firstOffset, endOffset, extents);
  }

  /** Returns the JSON of the entry {@code id}, and throws if it is corrupt. */
  String readJson(String id) throws IOException {
    return new String(readExtent(path, requireNonNull(extents.get(id))), UTF_8);
  }

  /** Does not use a {@code FileChannel}, which an interrupt of the calling thread would close. */
  private static byte[] readExtent(Path path, Extent extent) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
      if (extent.length() > 0 && extent.position() + extent.length() <= file.length()) {
        byte[] bytes = new byte[extent.length()];
        file.seek(extent.position());
        file.readFully(bytes);
        if (computeChecksum(bytes) == extent.checksum()) {
          return bytes;
        }
      }
    }
    throw new IOException("%s is corrupt at position %d".formatted(path, extent.position()));
  }

  private static byte[] encodeJson(MetadataRecord record) {
    return requireNonNull(record.json()).getBytes(UTF_8);
  }

  private static int computeChecksum(byte[] bytes) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes);
    return (int) checksum.getValue();
  }
}
