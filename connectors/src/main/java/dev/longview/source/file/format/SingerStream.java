package dev.longview.source.file.format;

import dev.longview.schema.parse.JsonFields;
import dev.longview.schema.table.InvalidRowException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** The location and the field names of one stream in a file of Singer messages. */
public final class SingerStream {
  private static final int MAX_STREAMS = 1000;

  /**
   * The levels at which a tap logs. Its log is in the file if standard error was redirected too.
   */
  private static final Pattern LOG_LINE = Pattern.compile("(INFO|WARNING|DEBUG) ");

  final String name;
  final long firstLineNumber;
  long lastLineNumber;

  /**
   * The number of malformed lines that belong to the file's other streams, which may be skipped.
   */
  long foreignMalformedCount;

  private long malformedCount;

  /** The field names of the first records. */
  final Set<String> fieldNames = new LinkedHashSet<>();

  private int sampledRecordCount;

  private SingerStream(String name, long firstLineNumber) {
    this.name = name;
    this.firstLineNumber = firstLineNumber;
  }

  public String getName() {
    return name;
  }

  /**
   * Returns whether the file begins with a Singer message, or one of its first lines is a record.
   */
  public static boolean isSingerOutput(TextSource textSource) {
    boolean firstObject = true;
    for (String line : textSource.isJsonArray() ? List.<String>of() : textSource.getFirstLines()) {
      if (line.stripLeading().startsWith("{")) {
        SingerMessage message = SingerMessage.parse(line.toCharArray(), 0, line.length());
        if (message != null && (firstObject || message.stream() != null)) {
          return true;
        }
        firstObject = false;
      }
    }
    return false;
  }

  static boolean isLogLine(Cells line) {
    return LOG_LINE.matcher(line.get(0)).lookingAt();
  }

  /**
   * Lists the streams that have records. A malformed line belongs to the stream of the record
   * before it, or to the first stream, which then rejects it.
   */
  public static List<SingerStream> listAll(TextSource textSource) throws IOException {
    Map<String, SingerStream> streams = new LinkedHashMap<>();
    SingerStream current = null;
    long malformedCount = 0;
    try (ReadAheadReader lines =
        new ReadAheadReader(new Splitter(textSource::open, Splitter.Dialect.LINES))) {
      Cells line = lines.getCells();
      while (lines.next()) {
        SingerMessage message = SingerMessage.parse(line);
        String streamName = message == null ? null : message.stream();
        if (message != null && streamName != null) {
          long firstLineNumber = streams.isEmpty() ? 1 : line.getLineNumber();
          current =
              streams.computeIfAbsent(streamName, key -> new SingerStream(key, firstLineNumber));
          current.sampleFieldNames(line.getBuffer(), message);
        }
        int malformed = message == null && !isLogLine(line) ? 1 : 0;
        malformedCount += malformed;
        if (current != null) {
          current.lastLineNumber = line.getLineNumber();
          current.malformedCount += malformed;
        }
        if (streams.size() > MAX_STREAMS) {
          throw new MalformedFileException(
              "has more than "
                  + MAX_STREAMS
                  + " Singer streams. Select fewer in the tap's catalog.");
        }
      }
    }
    if (streams.isEmpty() && malformedCount > 0) {
      throw new MalformedFileException(
          "has no Singer RECORD message, and has lines that are not Singer messages. Run the tap again.");
    }
    for (SingerStream stream : streams.values()) {
      stream.foreignMalformedCount = malformedCount - stream.malformedCount;
    }
    return List.copyOf(streams.values());
  }

  private void sampleFieldNames(char[] text, SingerMessage message) {
    if (sampledRecordCount == TextSource.HEAD_LINES) {
      return;
    }
    sampledRecordCount++;
    try {
      JsonFields.read(
          text,
          message.recordStart(),
          message.recordEnd(),
          (fieldName, _, _, _, _) -> {
            if (fieldNames.size() < Records.MAX_COLUMNS) {
              fieldNames.add(fieldName);
            }
          });
    } catch (InvalidRowException e) {
      // The record is rejected when its stream is read.
    }
  }
}
