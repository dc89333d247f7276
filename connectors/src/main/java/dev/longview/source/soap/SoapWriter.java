package dev.longview.source.soap;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.List;
import javax.xml.XMLConstants;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** Serializes a SOAP request. The caller writes its elements in the order that the WSDL defines. */
final class SoapWriter {
  /** Writes the body of a request. Elements that it leaves open are closed afterwards. */
  interface Body {
    void writeTo(SoapWriter writer) throws XMLStreamException;
  }

  private static final String SOAP_NAMESPACE = "http://schemas.xmlsoap.org/soap/envelope/";
  private static final String PARTNER_API_NAMESPACE = "http://exacttarget.com/wsdl/partnerAPI";
  private static final String XSI_NAMESPACE = XMLConstants.W3C_XML_SCHEMA_INSTANCE_NS_URI;

  private final XMLStreamWriter xml;

  private SoapWriter(XMLStreamWriter xml) {
    this.xml = xml;
  }

  static byte[] writeEnvelope(String token, Body body) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      XMLStreamWriter xml =
          XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(bytes, UTF_8.name());
      xml.writeStartDocument(UTF_8.name(), "1.0");
      xml.writeStartElement("soap", "Envelope", SOAP_NAMESPACE);
      xml.writeNamespace("soap", SOAP_NAMESPACE);
      xml.writeNamespace("xsi", XSI_NAMESPACE);
      xml.writeStartElement("soap", "Header", SOAP_NAMESPACE);
      xml.writeStartElement("fueloauth");
      xml.writeDefaultNamespace("http://exacttarget.com");
      xml.writeCharacters(token);
      xml.writeEndElement();
      xml.writeEndElement();
      xml.writeStartElement("soap", "Body", SOAP_NAMESPACE);
      body.writeTo(new SoapWriter(xml));
      xml.writeEndDocument();
      xml.close();
    } catch (XMLStreamException e) {
      throw new IllegalStateException(e);
    }
    return bytes.toByteArray();
  }

  /** Starts the body's root element, which declares the API's namespace. */
  void startMessage(String name) throws XMLStreamException {
    xml.writeStartElement(name);
    xml.writeDefaultNamespace(PARTNER_API_NAMESPACE);
  }

  void startElement(String name) throws XMLStreamException {
    xml.writeStartElement(name);
  }

  void startTypedElement(String name, String type) throws XMLStreamException {
    xml.writeStartElement(name);
    xml.writeAttribute("xsi", XSI_NAMESPACE, "type", type);
  }

  void endElement() throws XMLStreamException {
    xml.writeEndElement();
  }

  void writeElement(String name, String text) throws XMLStreamException {
    xml.writeStartElement(name);
    xml.writeCharacters(text);
    xml.writeEndElement();
  }

  void writeComparison(
      String name, String property, String operator, String valueName, List<String> values)
      throws XMLStreamException {
    startTypedElement(name, "SimpleFilterPart");
    writeElement("Property", property);
    writeElement("SimpleOperator", operator);
    for (String value : values) {
      writeElement(valueName, value);
    }
    endElement();
  }
}
