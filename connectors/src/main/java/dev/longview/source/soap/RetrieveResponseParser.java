package dev.longview.source.soap;

import static javax.xml.stream.XMLStreamConstants.CDATA;
import static javax.xml.stream.XMLStreamConstants.CHARACTERS;
import static javax.xml.stream.XMLStreamConstants.DTD;
import static javax.xml.stream.XMLStreamConstants.END_ELEMENT;
import static javax.xml.stream.XMLStreamConstants.START_ELEMENT;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.jspecify.annotations.Nullable;

/** A streaming parser of responses, which keeps only the requested properties. */
final class RetrieveResponseParser {
  private static final int MAX_ELEMENT_DEPTH = 32;

  private final XMLStreamReader xml;
  private final Map<String, Integer> indexesByProperty = new HashMap<>();
  private final StringBuilder text = new StringBuilder();

  private RetrieveResponseParser(XMLStreamReader xml, List<String> properties) {
    this.xml = xml;
    for (String property : properties) {
      indexesByProperty.put(property, indexesByProperty.size());
    }
  }

  /**
   * Reads to the end of the document, so that a truncated response is never accepted as complete.
   *
   * @throws XMLStreamException if {@code body} is truncated, is not a SOAP response, or has a DTD
   */
  static RetrieveResponse parse(InputStream body, List<String> properties)
      throws XMLStreamException {
    return new RetrieveResponseParser(createReader(body), properties).parseResponse();
  }

  static XMLStreamReader createReader(InputStream body) throws XMLStreamException {
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
    factory.setProperty("jdk.xml.maxElementDepth", MAX_ELEMENT_DEPTH);
    // These limits count every &amp; of a page. Disabling them is safe: without a DTD, there is no
    // entity expansion.
    factory.setProperty("jdk.xml.maxGeneralEntitySizeLimit", 0);
    factory.setProperty("jdk.xml.totalEntitySizeLimit", 0);
    try {
      return factory.createXMLStreamReader(new ControlCharacterReader(body));
    } catch (IOException e) {
      throw new XMLStreamException(e);
    }
  }

  private RetrieveResponse parseResponse() throws XMLStreamException {
    String status = null;
    String requestId = null;
    List<String[]> results = new ArrayList<>();
    while (xml.hasNext()) {
      int event = xml.next();
      if (event == DTD) {
        throw new XMLStreamException("SOAP allows no document type");
      }
      if (event == START_ELEMENT) {
        switch (xml.getLocalName()) {
          case "OverallStatus", "faultstring" ->
              status = ControlCharacterReader.unescape(xml.getElementText()).strip();
          case "RequestID" -> requestId = xml.getElementText().strip();
          // A Describe response has no status, and its results are property definitions.
          case "DefinitionResponseMsg" -> status = "OK";
          case "Results", "Properties" -> results.add(parseResult());
          default -> {}
        }
      }
    }
    if (status == null) {
      throw new XMLStreamException("the response has neither OverallStatus nor faultstring");
    }
    return new RetrieveResponse(status, requestId, results);
  }

  private String[] parseResult() throws XMLStreamException {
    String[] values = new String[indexesByProperty.size()];
    while (xml.nextTag() == START_ELEMENT) {
      String name = xml.getLocalName();
      switch (name) {
        case "PartnerProperties" -> parsePair(values);
        // An ObjectExtension has all its properties as pairs.
        case "Properties" -> {
          while (xml.nextTag() == START_ELEMENT) {
            parsePair(values);
          }
        }
        case "Client" ->
            setIfRequested(values, Property.BUSINESS_UNIT.getApiName(), readNestedId());
        case "List" -> {
          String listId = readNestedId();
          setIfRequested(values, Property.LIST.getApiName(), listId);
          setIfRequested(values, Property.UNSUBSCRIBED_LIST.getApiName(), listId);
        }
        default -> setIfRequested(values, name, readText());
      }
    }
    return values;
  }

  private void parsePair(String[] values) throws XMLStreamException {
    String property = null;
    String value = null;
    while (xml.nextTag() == START_ELEMENT) {
      if (xml.getLocalName().equals("Name")) {
        property = readText();
      } else {
        value = readText();
      }
    }
    setIfRequested(values, property, value);
  }

  private void setIfRequested(String[] values, @Nullable String property, @Nullable String value) {
    Integer index = indexesByProperty.get(property);
    if (index != null && value != null) {
      values[index] = value;
    }
  }

  private @Nullable String readNestedId() throws XMLStreamException {
    String id = null;
    while (xml.nextTag() == START_ELEMENT) {
      boolean isId = xml.getLocalName().equals("ID");
      String value = readText();
      id = isId ? value : id;
    }
    return id;
  }

  /**
   * Returns the current element's own text, or null. Unlike getElementText, it skips child
   * elements.
   */
  private @Nullable String readText() throws XMLStreamException {
    text.setLength(0);
    for (int depth = 1; depth > 0; ) {
      switch (xml.next()) {
        case START_ELEMENT -> depth++;
        case END_ELEMENT -> depth--;
        case CHARACTERS, CDATA -> {
          if (depth == 1) {
            text.append(xml.getTextCharacters(), xml.getTextStart(), xml.getTextLength());
          }
        }
        default -> {}
      }
    }
    return text.isEmpty() ? null : ControlCharacterReader.unescape(text.toString());
  }
}
