package dev.longview.source.file.format;

import com.fasterxml.aalto.UncheckedStreamException;
import com.fasterxml.aalto.stax.InputFactoryImpl;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.regex.Pattern;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.apache.commons.io.input.ProxyInputStream;

/**
 * Checks that one workbook can be read in bounded memory. The workbook library streams rows, but it
 * has no limits on the size of a row or on the shared strings and styles that it keeps on the heap.
 */
public final class WorkbookLimits {
  /** Enough for about two million distinct strings of the length of an email address. */
  private static final long MAX_RETAINED_BYTES = 256L << 20;

  /** The estimated heap size of the object that represents one element. */
  private static final int ELEMENT_BYTES = 32;

  private static final int MAX_ROW_BYTES = 4 << 20;
  private static final int MAX_TOKEN_BYTES = 4 << 20;
  private static final Pattern CELL_REFERENCE = Pattern.compile("[A-Za-z]{1,3}\\d+");

  private final XMLInputFactory factory = new InputFactoryImpl();
  private long retainedBytes;
  private long tokenBytes;
  private final StringBuilder stringIndex = new StringBuilder();
  private boolean withinSharedStringCell;
  private int maxStringIndex = -1;
  private long sharedStringCount;

  public WorkbookLimits() {
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
  }

  /**
   * Reads one entry of the workbook's archive to its end.
   *
   * @throws MalformedFileException if the entries so far exceed a limit
   */
  public void checkEntry(InputStream content) throws IOException {
    tokenBytes = 0;
    InputStream limitedContent =
        new ProxyInputStream(content) {
          @Override
          protected void afterRead(int count) throws IOException {
            tokenBytes += Math.max(0, count);
            checkLimit(tokenBytes, MAX_TOKEN_BYTES, "an XML token");
          }
        };
    try {
      checkXml(factory.createXMLStreamReader(limitedContent));
    } catch (XMLStreamException | UncheckedStreamException e) {
      // Images and other binary entries are not XML. The workbook library uses the same parser, so
      // it reads no entry beyond the point that was checked.
      checkLimit(tokenBytes, MAX_TOKEN_BYTES, "an XML token");
    }
    content.transferTo(OutputStream.nullOutputStream());
  }

  private void checkXml(XMLStreamReader xml) throws XMLStreamException, MalformedFileException {
    int depth = 0;
    // The depth of the element whose content is released after each row; 0 outside a row.
    int rowDepth = 0;
    long rowBytes = 0;
    boolean retainsRow = false;
    boolean worksheet = false;
    while (xml.hasNext()) {
      int event = xml.next();
      long bytes = xml.hasText() ? xml.getText().length() : 0;
      tokenBytes = 0;
      checkReferences(xml);
      if (event == XMLStreamConstants.START_ELEMENT) {
        String name = xml.getLocalName();
        worksheet |= ++depth == 1 && name.equals("worksheet");
        if (worksheet && rowDepth == 0 && name.equals("row")) {
          rowDepth = depth;
          rowBytes = 0;
          retainsRow = false;
        }
        // The library keeps shared strings, and formulas that apply to a range.
        retainsRow |=
            name.equals("si") || (name.equals("f") && xml.getAttributeValue(null, "ref") != null);
        bytes = ELEMENT_BYTES;
        for (int index = 0; index < xml.getAttributeCount(); index++) {
          bytes += xml.getAttributeValue(index).length();
        }
      } else if (event == XMLStreamConstants.END_ELEMENT && depth-- == rowDepth) {
        rowDepth = 0;
      }
      rowBytes += rowDepth > 0 ? bytes : 0;
      retainedBytes += rowDepth == 0 || retainsRow ? bytes : 0;
      checkLimit(rowBytes, MAX_ROW_BYTES, "a row");
      checkLimit(retainedBytes, MAX_RETAINED_BYTES, "shared strings and styles");
    }
  }

  /**
   * The library allocates as many entries as a cell's column index or shared string index, and
   * reads a shared string that does not exist as empty.
   */
  private void checkReferences(XMLStreamReader xml) throws MalformedFileException {
    String name = xml.isStartElement() || xml.isEndElement() ? xml.getLocalName() : "";
    if (xml.isStartElement() && name.equals("si")) {
      sharedStringCount++;
    } else if (xml.isStartElement() && name.equals("c")) {
      String reference = xml.getAttributeValue(null, "r");
      if (reference != null && !CELL_REFERENCE.matcher(reference).matches()) {
        throw Workbook.createDamagedException();
      }
      withinSharedStringCell = "s".equals(xml.getAttributeValue(null, "t"));
    } else if (withinSharedStringCell && xml.isStartElement() && name.equals("v")) {
      stringIndex.setLength(0);
    } else if (withinSharedStringCell && xml.isEndElement() && name.equals("v")) {
      withinSharedStringCell = false;
      if (!stringIndex.isEmpty()) {
        int index = Workbook.callLibrary(() -> Integer.parseInt(stringIndex.toString()));
        maxStringIndex = Math.max(maxStringIndex, index);
      }
    } else if (withinSharedStringCell && xml.hasText()) {
      stringIndex.append(xml.getText());
    }
  }

  /**
   * Throws if a cell refers to a shared string that does not exist. Call it after the last entry.
   */
  public void checkSharedStringIndexes() throws MalformedFileException {
    if (maxStringIndex >= sharedStringCount) {
      throw Workbook.createDamagedException();
    }
  }

  private static void checkLimit(long byteCount, long maxBytes, String subject)
      throws MalformedFileException {
    if (byteCount > maxBytes) {
      throw new MalformedFileException(
          "is a workbook with %s of more than %d MiB, which is over the limit. Export it as CSV."
              .formatted(subject, maxBytes >> 20));
    }
  }
}
