package dev.longview.source.soap.fake;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.XMLConstants;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.jspecify.annotations.Nullable;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/**
 * A Retrieve or Describe request as parsed by the fake server, which shares no code with the
 * client.
 *
 * @param from the first instant that the filter allows
 * @param to the last instant that the filter allows
 */
public record FakeRequest(
    String xml,
    String action,
    String token,
    String objectType,
    List<String> properties,
    List<String> filterProperties,
    @Nullable String continueRequestId,
    Instant from,
    Instant to,
    Predicate<FakeObject> filter) {

  public static final String PARTNER_API = "http://exacttarget.com/wsdl/partnerAPI";

  /** Whether this request looks up sends by subscriber instead of by date range. */
  public boolean isLookup() {
    return from.equals(Instant.MIN) && isForEvents();
  }

  /** Whether this request is for one of the five event tables. */
  public boolean isForEvents() {
    return objectType.endsWith("Event")
        && !List.of("NotSentEvent", "SubscriberStatusEvent").contains(objectType);
  }

  public boolean isContinuation() {
    return continueRequestId != null;
  }

  static FakeRequest parse(String xml) throws IOException {
    Element root = parseDocument(xml).getDocumentElement();
    List<String> businessUnitIds = getElementTexts(root, "ID");
    boolean queryAllAccounts = getElementTexts(root, "QueryAllAccounts").contains("true");
    Predicate<FakeObject> businessUnitFilter =
        event ->
            businessUnitIds.isEmpty()
                ? queryAllAccounts || event.businessUnit() == FakeEvent.PARENT_UNIT
                : businessUnitIds.contains(Long.toString(event.businessUnit()));
    List<Instant> dates = parseDates(root);
    return new FakeRequest(
        xml,
        getElementTexts(root, "DefinitionRequestMsg").isEmpty() ? "Retrieve" : "Describe",
        root.getElementsByTagNameNS("http://exacttarget.com", "fueloauth").item(0).getTextContent(),
        getElementTexts(root, "ObjectType").getFirst(),
        getElementTexts(root, "Properties"),
        getElementTexts(root, "Property"),
        getElementTexts(root, "ContinueRequest").stream().findFirst().orElse(null),
        dates.isEmpty() ? Instant.MIN : dates.getFirst(),
        dates.isEmpty() ? Instant.MAX : dates.get(1),
        getElementTexts(root, "Filter").isEmpty()
            ? businessUnitFilter
            : businessUnitFilter.and(parseFilter(getFirstElement(root, "Filter"))));
  }

  public static Document parseDocument(String xml) throws IOException {
    try {
      DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultNSInstance();
      return factory.newDocumentBuilder().parse(new ByteArrayInputStream(xml.getBytes(UTF_8)));
    } catch (ParserConfigurationException | SAXException e) {
      throw new IOException(e);
    }
  }

  private static Predicate<FakeObject> parseFilter(Element part) {
    String type = part.getAttributeNS(XMLConstants.W3C_XML_SCHEMA_INSTANCE_NS_URI, "type");
    if (type.equals("ComplexFilterPart")) {
      return parseFilter(getFirstElement(part, "LeftOperand"))
          .and(parseFilter(getFirstElement(part, "RightOperand")));
    }
    Set<String> values = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    values.addAll(getElementTexts(part, "Value"));
    String property = getElementTexts(part, "Property").getFirst();
    String comparison = property + " " + getElementTexts(part, "SimpleOperator").getFirst();
    return switch (comparison) {
      case "EventDate between" -> object -> true;
      case "SendDate between", "CreatedDate between", "ModifiedDate between" -> {
        List<Instant> bounds = parseDates(part);
        yield object ->
            object.getProperty(property) instanceof Instant date
                && !date.isBefore(bounds.getFirst())
                && !date.isAfter(bounds.getLast());
      }
      case "SendID equals",
          "SubscriberKey equals",
          "SubscriberKey IN",
          "ListID equals",
          "ListID IN" ->
          object ->
              Stream.ofNullable(object.getProperty(property))
                  .map(Object::toString)
                  .anyMatch(values::contains);
      default -> throw new IllegalArgumentException("The fake has no filter " + comparison);
    };
  }

  private static List<Instant> parseDates(Element parent) {
    return getElementTexts(parent, "DateValue").stream()
        .map(text -> OffsetDateTime.parse(text).toInstant())
        .toList();
  }

  private static Element getFirstElement(Element parent, String name) {
    return (Element) parent.getElementsByTagNameNS(PARTNER_API, name).item(0);
  }

  private static List<String> getElementTexts(Element parent, String name) {
    NodeList nodes = parent.getElementsByTagNameNS(PARTNER_API, name);
    return IntStream.range(0, nodes.getLength())
        .mapToObj(index -> nodes.item(index).getTextContent())
        .toList();
  }
}
