package dev.longview.source.soap;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/**
 * A SOAP response, reduced to its status and the text of each result's child elements.
 *
 * @param status the OverallStatus, or the text of a SOAP fault
 */
record SoapResults(String status, List<Map<String, String>> results) {
  boolean isOk() {
    return status.equals("OK");
  }

  /**
   * @throws IOException if {@code body} is truncated, or is not a SOAP response
   */
  static SoapResults parse(InputStream body) throws IOException {
    try {
      XMLStreamReader xml = RetrieveResponseParser.createReader(body);
      String status = null;
      List<Map<String, String>> results = new ArrayList<>();
      while (xml.hasNext()) {
        if (xml.next() == XMLStreamConstants.START_ELEMENT) {
          switch (xml.getLocalName()) {
            case "OverallStatus", "faultstring" -> status = xml.getElementText().strip();
            case "Results" -> results.add(parseResult(xml));
            default -> {}
          }
        }
      }
      if (status == null) {
        throw new IOException("The response has neither OverallStatus nor faultstring");
      }
      return new SoapResults(status, results);
    } catch (XMLStreamException e) {
      throw new IOException(e);
    }
  }

  private static Map<String, String> parseResult(XMLStreamReader xml) throws XMLStreamException {
    Map<String, String> values = new HashMap<>();
    String childName = "";
    for (int depth = 0; depth >= 0; ) {
      switch (xml.next()) {
        case XMLStreamConstants.START_ELEMENT ->
            childName = ++depth == 1 ? xml.getLocalName() : childName;
        case XMLStreamConstants.END_ELEMENT -> depth--;
        case XMLStreamConstants.CHARACTERS, XMLStreamConstants.CDATA -> {
          if (depth == 1) {
            values.merge(childName, xml.getText(), String::concat);
          }
        }
        default -> {}
      }
    }
    values.replaceAll((_, text) -> ControlCharacterReader.unescape(text));
    return values;
  }
}
