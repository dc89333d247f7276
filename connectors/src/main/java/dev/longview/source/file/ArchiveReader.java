package dev.longview.source.file;

import dev.longview.source.file.format.Content;
import dev.longview.source.file.format.MalformedFileException;
import dev.longview.source.file.format.WorkbookLimits;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/**
 * Recursively unpacks the zip and gzip layers of one file, detected by their magic bytes, into
 * uncompressed files.
 */
final class ArchiveReader implements Closeable {
  static final int MAX_DEPTH = 3;
  static final int MAX_FILES = 10_000;

  /** Real extracts have a compression ratio of up to about 40. */
  static final int MAX_EXPANSION_RATIO = 250;

  static final long MIN_EXPANSION_LIMIT_BYTES = 256L << 20;

  private static final int BUFFER_BYTES = 64 * 1024;

  /**
   * An uncompressed file.
   *
   * @param position how many of the {@code file.size()} bytes the most recent read has consumed
   * @param workbook whether the file is an {@code .xlsx} workbook, which is within the limits
   */
  record Member(InputFile file, AtomicLong position, boolean workbook) {}

  private final TempFiles tempFiles;
  private final List<ZipFile> zips = new ArrayList<>();
  private final List<Member> members = new ArrayList<>();
  private final AtomicLong expandedBytes = new AtomicLong();
  private final InputFile rootFile;
  private int entryCount;

  ArchiveReader(InputFile rootFile, TempFiles tempFiles) {
    this.rootFile = rootFile;
    this.tempFiles = tempFiles;
  }

  /** Returns whether {@code e} is a decompression error. */
  static boolean isCorruptionError(IOException e) {
    return e instanceof ZipException || e instanceof EOFException;
  }

  /**
   * Returns the uncompressed files, oldest first. They are readable until this reader is closed.
   */
  List<Member> unpack() throws IOException {
    unpack(trackReadPosition(rootFile), 0);
    return members;
  }

  private void unpack(Member member, int depth) throws IOException {
    byte[] magic = member.file().content().readHead(4);
    boolean gzip = Content.startsWith(magic, 0x1F, 0x8B);
    if (!gzip
        && !Content.startsWith(magic, 'P', 'K', 3, 4)
        && !Content.startsWith(magic, 'P', 'K', 5, 6)) {
      members.add(member);
    } else if (depth == MAX_DEPTH) {
      throw new MalformedFileException("nests archives over " + MAX_DEPTH + " deep. Unpack it.");
    } else if (gzip) {
      unpack(new Member(wrapWithGunzip(member.file()), member.position(), false), depth + 1);
    } else {
      unzip(member, depth);
    }
  }

  private InputFile wrapWithGunzip(InputFile file) {
    AtomicLong maxBytesRead = new AtomicLong();
    Content content =
        () ->
            new ProgressInputStream(
                gunzip(file.content().open()),
                (bytesRead, endOfStream) ->
                    addExpandedBytes(
                        Math.max(
                            0, bytesRead - maxBytesRead.getAndAccumulate(bytesRead, Math::max))));
    return new InputFile(
        file.name(), file.size(), file.modified(), content, null, file.discovered());
  }

  private static InputStream gunzip(InputStream compressed) throws IOException {
    try {
      return new GZIPInputStream(compressed, BUFFER_BYTES);
    } catch (IOException e) {
      compressed.close();
      throw e;
    }
  }

  private void unzip(Member archive, int depth) throws IOException {
    ZipFile zip =
        new ZipFile(
            tempFiles.getOrCreateLocalPath(archive.file()).toFile(), StandardCharsets.ISO_8859_1);
    zips.add(zip);
    boolean workbook = zip.getEntry("xl/workbook.xml") != null;
    if (!workbook
        && (zip.getEntry("[Content_Types].xml") != null || zip.getEntry("mimetype") != null)) {
      // Another office document. It is not unpacked, so that format detection reports it as
      // unsupported.
      members.add(archive);
      return;
    }
    entryCount += zip.size();
    if (entryCount > MAX_FILES) {
      throw new MalformedFileException("holds more than " + MAX_FILES + " files. Split it.");
    }
    List<? extends ZipEntry> files =
        zip.stream()
            .filter(entry -> !entry.isDirectory())
            .sorted(Comparator.comparingLong(ZipEntry::getTime))
            .toList();
    for (ZipEntry entry : files) {
      addExpandedBytes(entry.getSize());
    }
    if (workbook) {
      checkWorkbook(zip, files);
      members.add(new Member(archive.file(), archive.position(), true));
      return;
    }
    for (ZipEntry entry : files) {
      String name = archive.file().name() + "/" + entry.getName();
      Instant modified = Instant.ofEpochMilli(entry.getTime());
      InputFile file =
          new InputFile(
              name, entry.getSize(), modified, () -> openVerifiedEntry(zip, entry), null, true);
      unpack(trackReadPosition(file), depth + 1);
    }
  }

  /** The workbook library verifies neither the sizes nor the checksums of the entries. */
  private static void checkWorkbook(ZipFile zip, List<? extends ZipEntry> entries)
      throws IOException {
    if (entries.stream().map(ZipEntry::getName).distinct().count() < entries.size()) {
      throw new ZipException("The workbook has two entries with the same name");
    }
    WorkbookLimits limits = new WorkbookLimits();
    for (ZipEntry entry : entries) {
      try (InputStream content = openVerifiedEntry(zip, entry)) {
        limits.checkEntry(content);
      }
    }
    limits.checkSharedStringIndexes();
  }

  /** Opens {@code entry} and verifies its size and CRC, which ZipFile does not do. */
  private static InputStream openVerifiedEntry(ZipFile zip, ZipEntry entry) throws IOException {
    CRC32 checksum = new CRC32();
    return new ProgressInputStream(
        new CheckedInputStream(zip.getInputStream(entry), checksum),
        (bytesRead, endOfStream) -> {
          if (bytesRead > entry.getSize()
              || (endOfStream && checksum.getValue() != entry.getCrc())) {
            throw new ZipException("The zip entry's size or CRC does not match its header");
          }
        });
  }

  private static Member trackReadPosition(InputFile file) {
    AtomicLong position = new AtomicLong();
    Content content =
        () ->
            new ProgressInputStream(
                file.content().open(), (bytesRead, endOfStream) -> position.set(bytesRead));
    return new Member(
        new InputFile(
            file.name(), file.size(), file.modified(), content, file.path(), file.discovered()),
        position,
        false);
  }

  private void addExpandedBytes(long byteCount) throws MalformedFileException {
    long limit = Math.max(MIN_EXPANSION_LIMIT_BYTES, MAX_EXPANSION_RATIO * rootFile.size());
    if (byteCount < 0 || byteCount > limit || expandedBytes.addAndGet(byteCount) > limit) {
      throw new MalformedFileException(
          "expands to more than "
              + MAX_EXPANSION_RATIO
              + " times its size, which is over the limit. If it is valid, unpack it first.");
    }
  }

  @Override
  public void close() throws IOException {
    for (ZipFile zip : zips) {
      zip.close();
    }
  }
}
