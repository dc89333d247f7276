package dev.longview.source.soap;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.longview.source.soap.fake.FakeRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.xml.XMLConstants;
import javax.xml.transform.dom.DOMSource;
import javax.xml.validation.SchemaFactory;
import javax.xml.validation.Validator;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.xml.sax.SAXException;

/**
 * Validates requests against the schema in Salesforce's WSDL, which this project can't
 * redistribute.
 */
final class Wsdl {
  private static final Path REFERENCE_DIRECTORY = Path.of("../../shared/reference");

  private final Validator validator;

  Wsdl() throws IOException, SAXException {
    // Remove the WSDL's only import: it requires a download, and describes only faults.
    String wsdl = readReferenceFile("etframework.wsdl").replaceFirst("<import [^>]*>", "");
    Node schema =
        FakeRequest.parseDocument(wsdl)
            .getElementsByTagNameNS(XMLConstants.W3C_XML_SCHEMA_NS_URI, "schema")
            .item(0);
    SchemaFactory factory = SchemaFactory.newDefaultInstance();
    factory.setProperty(XMLConstants.ACCESS_EXTERNAL_SCHEMA, "");
    validator = factory.newSchema(new DOMSource(schema)).newValidator();
  }

  /** Reads a reference file. Skips the test if the reference directory doesn't exist. */
  static String readReferenceFile(String name) throws IOException {
    assumeTrue(
        Files.isDirectory(REFERENCE_DIRECTORY),
        "Salesforce's files are not in " + REFERENCE_DIRECTORY);
    return Files.readString(REFERENCE_DIRECTORY.resolve(name));
  }

  void validate(String envelope) throws IOException, SAXException {
    Element root = FakeRequest.parseDocument(envelope).getDocumentElement();
    Node message = root.getElementsByTagNameNS(FakeRequest.PARTNER_API, "*").item(0);
    validator.validate(new DOMSource(requireNonNull(message)));
  }
}
