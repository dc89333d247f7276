package dev.longview.source.file.format;

import dev.longview.schema.parse.JsonFields;
import dev.longview.source.file.format.Splitter.Dialect;
import java.io.IOException;

/**
 * Reads one JSON object per line. The columns are the fields of the first lines, plus any new field
 * of a later line.
 */
public final class JsonLinesRecords extends JsonRecords {
  private final ReadAheadReader lines;
  private final String format;

  public JsonLinesRecords(TextSource textSource) throws IOException {
    format = "JSON Lines in " + textSource.getCharset();
    for (String line : textSource.getFirstLines()) {
      parseLine(line.toCharArray(), 0, line.length(), 1);
    }
    lines = new ReadAheadReader(new Splitter(textSource::open, Dialect.LINES));
  }

  @Override
  public boolean next() throws IOException {
    if (!lines.next()) {
      return false;
    }
    Cells line = lines.getCells();
    parseLine(line.getBuffer(), line.getStartOffset(0), line.getEndOffset(0), line.getLineNumber());
    return true;
  }

  private void parseLine(char[] json, int start, int end, long lineNumber) throws IOException {
    buildRecord(lineNumber, () -> JsonFields.read(json, start, end, this::putField));
  }

  @Override
  public String getRawRecord() {
    return lines.getCells().get(0);
  }

  @Override
  public String getFormatName() {
    return format;
  }

  @Override
  public void close() throws IOException {
    lines.close();
  }
}
