package dev.longview.source.file.format;

import static java.util.Objects.requireNonNull;

import dev.longview.schema.parse.JsonFields;
import dev.longview.schema.parse.ValueKind;
import dev.longview.schema.table.InvalidRowException;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the records of one stream from a file of Singer messages. */
public final class SingerRecords extends JsonRecords {
  /**
   * A field that identifies each loadable stream of tap-exacttarget 1 and 2. Both versions append
   * {@code Z} to the API's timestamps, which have no offset, without converting them to UTC.
   */
  private static final Map<String, String> TAP_FIELDS_BY_STREAM =
      Map.ofEntries(
          Map.entry("event", "SendID"),
          Map.entry("sentevent", "SendID"),
          Map.entry("notsentevent", "SendID"),
          Map.entry("openevent", "SendID"),
          Map.entry("clickevent", "SendID"),
          Map.entry("bounceevent", "SendID"),
          Map.entry("unsubevent", "SendID"),
          Map.entry("subscriber", "ID"),
          Map.entry("subscribers", "ID"),
          Map.entry("list_subscriber", "ListID"),
          Map.entry("list_subscribers", "ListID"),
          Map.entry("send", "ID"));

  private final TextSource textSource;
  private final SingerStream stream;
  private final boolean hasUnreliableOffset;
  private final boolean hasExplicitZone;

  /** Opened on first use, because most streams are skipped after their field names are checked. */
  private @Nullable ReadAheadReader lines;

  private boolean withinStream = true;
  private boolean hasRemovedOffset;

  /**
   * Creates a reader of {@code stream}.
   *
   * @param hasExplicitZone whether the user has stated a zone, which makes the warning about the
   *     ignored {@code Z} unnecessary
   */
  public SingerRecords(TextSource textSource, SingerStream stream, boolean hasExplicitZone) {
    this.textSource = textSource;
    this.stream = stream;
    this.hasExplicitZone = hasExplicitZone;
    String tapField = TAP_FIELDS_BY_STREAM.get(stream.name);
    hasUnreliableOffset = tapField != null && stream.fieldNames.contains(tapField);
    stream.fieldNames.forEach(this::getOrAddColumn);
  }

  @Override
  public boolean next() throws IOException {
    if (lines == null) {
      lines = new ReadAheadReader(new Splitter(textSource::open, Splitter.Dialect.LINES));
    }
    Cells line = lines.getCells();
    while (lines.next() && line.getLineNumber() <= stream.lastLineNumber) {
      if (line.getLineNumber() < stream.firstLineNumber) {
        continue;
      }
      SingerMessage message = SingerMessage.parse(line);
      if (message != null && message.stream() != null) {
        withinStream = stream.name.equals(message.stream());
      }
      if (withinStream
          && (message == null ? !SingerStream.isLogLine(line) : message.stream() != null)) {
        buildRecord(line.getLineNumber(), () -> putRecord(line.getBuffer(), message));
        return true;
      }
    }
    return false;
  }

  private void putRecord(char[] line, @Nullable SingerMessage message) {
    if (message == null) {
      throw new InvalidRowException("the line is not a Singer message; it may be cut off");
    }
    JsonFields.read(line, message.recordStart(), message.recordEnd(), this::putRecordField);
  }

  private void putRecordField(String name, ValueKind kind, char[] text, int start, int end) {
    boolean removesOffset =
        hasUnreliableOffset && name.endsWith("Date") && end > start && text[end - 1] == 'Z';
    hasRemovedOffset |= removesOffset;
    putField(name, kind, text, start, removesOffset ? end - 1 : end);
  }

  /** Returns whether the stream holds objects of the SOAP API, and not rows of a data extension. */
  public boolean isApiStream() {
    return !stream.name.startsWith("data_extension");
  }

  @Override
  public @Nullable String getWarning() {
    if (stream.foreignMalformedCount > 0) {
      return "may be incomplete, because its file has lines that are not Singer messages.";
    }
    return hasRemovedOffset && !hasExplicitZone
        ? "was read in the configured zone, because tap-exacttarget appends Z to Marketing Cloud's"
            + " local time without converting it. If its timestamps were converted to UTC later, use --zone UTC."
        : null;
  }

  @Override
  public String getRawRecord() {
    return requireNonNull(lines).getCells().get(0);
  }

  @Override
  public String getFormatName() {
    return "Singer messages in " + textSource.getCharset();
  }

  @Override
  public void close() throws IOException {
    if (lines != null) {
      lines.close();
    }
  }
}
