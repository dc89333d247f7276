package dev.longview.source.soap.fake;

import static java.util.Objects.requireNonNull;

import dev.longview.source.soap.fake.FakeDataExtension.Field;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.xml.XMLConstants;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/** The SOAP calls of {@link FakeDataExtensionApi}. It shares no code with the client. */
final class FakeDataExtensionSoap {
  private final Element request;
  private final Map<String, FakeDataExtension> dataExtensionsByKey;

  FakeDataExtensionSoap(Element request, Map<String, FakeDataExtension> dataExtensionsByKey) {
    this.request = request;
    this.dataExtensionsByKey = dataExtensionsByKey;
  }

  /** Returns the fields in reverse order, since no order is promised. */
  String retrieveFields() {
    if (!getText(request, "ObjectType").equals("DataExtensionField")
        || !getText(request, "Property").equals("DataExtension.CustomerKey")) {
      return formatResponse("RetrieveResponseMsg", "Error: Invalid request", "");
    }
    FakeDataExtension dataExtension = dataExtensionsByKey.get(getText(request, "Value"));
    StringBuilder results = new StringBuilder();
    for (Field field :
        dataExtension == null ? List.<Field>of() : dataExtension.getFields().reversed()) {
      Map<String, Object> values =
          Map.of(
              "ObjectID",
              requireNonNull(dataExtension).getId() + field.name(),
              "Name",
              field.name(),
              "FieldType",
              field.type(),
              "MaxLength",
              field.maxLength(),
              "Scale",
              field.scale(),
              "IsPrimaryKey",
              field.isPrimaryKey());
      results.append("<Results><PartnerKey xsi:nil='true'/>");
      for (Element property : listElements(request, "Properties")) {
        String name = property.getTextContent();
        if (!Objects.equals(values.get(name), 0)) {
          results.append("<%1$s>%2$s</%1$s>".formatted(name, values.get(name)));
        }
      }
      results.append("</Results>");
    }
    return formatResponse("RetrieveResponseMsg", "OK", results.toString());
  }

  String createDataExtension() {
    List<Field> fields =
        listElements(request, "Field").stream()
            .map(field ->
                new Field(
                    getText(field, "Name"),
                    getText(field, "FieldType"),
                    Integer.parseInt("0" + getText(field, "MaxLength")),
                    Integer.parseInt("0" + getText(field, "Scale")),
                    getText(field, "IsPrimaryKey").equals("true")))
            .toList();
    String sendableField =
        getText(request, "IsSendable").equals("true")
            ? getNestedName("SendableDataExtensionField")
            : null;
    boolean isValid =
        listElements(request, "Field").stream().allMatch(FakeDataExtensionSoap::isValidField)
            && (sendableField == null
                || (getNestedName("SendableSubscriberField").equals("Subscriber Key")
                    && fields.stream()
                        .anyMatch(field ->
                            field.name().equals(sendableField) && field.type().equals("Text"))));
    String errorCode =
        !isValid
            ? "310007"
            : dataExtensionsByKey.putIfAbsent(
                        getText(request, "CustomerKey"),
                        new FakeDataExtension(fields, sendableField))
                    == null
                ? ""
                : "310003";
    return formatResponse(
        "CreateResponse",
        errorCode.isEmpty() ? "OK" : "Error",
        formatResult(errorCode, "Data Extension"));
  }

  /** The delete of a row that does not exist is an error, which quotes its key. */
  String deleteRows(AtomicLong requestedRowCount) {
    List<Element> objects = listElements(request, "Objects");
    if (objects.size() > 50) {
      return formatResponse("DeleteResponse", "Error: Too many objects", "");
    }
    requestedRowCount.addAndGet(objects.size());
    StringBuilder results = new StringBuilder();
    boolean hasErrors = false;
    for (Element object : objects) {
      Map<String, String> key =
          listElements(object, "Key").stream()
              .collect(
                  Collectors.toMap(part -> getText(part, "Name"), part -> getText(part, "Value")));
      FakeDataExtension dataExtension = dataExtensionsByKey.get(getText(object, "CustomerKey"));
      boolean isDeleted = dataExtension != null && dataExtension.deleteRow(key);
      results.append(formatResult(isDeleted ? "" : "2", "DataExtensionObject " + key));
      hasErrors |= !isDeleted;
    }
    return formatResponse("DeleteResponse", hasErrors ? "Has Errors" : "OK", results.toString());
  }

  static String formatResponse(String elementName, String status, String results) {
    return formatEnvelope(
        "<%1$s xmlns='%2$s'>%3$s<RequestID>1</RequestID><OverallStatus>%4$s</OverallStatus></%1$s>"
            .formatted(elementName, FakeRequest.PARTNER_API, results, status));
  }

  private static String formatEnvelope(String body) {
    return "<s:Envelope xmlns:s='http://schemas.xmlsoap.org/soap/envelope/' xmlns:xsi='%s'><s:Body>%s</s:Body></s:Envelope>"
        .formatted(XMLConstants.W3C_XML_SCHEMA_INSTANCE_NS_URI, body);
  }

  private static boolean isValidField(Element field) {
    return !getText(field, "IsPrimaryKey").equals("true")
        || (getText(field, "IsRequired").equals("true")
            && !(getText(field, "FieldType").equals("Text")
                && getText(field, "MaxLength").isEmpty()));
  }

  private static String formatResult(String errorCode, String message) {
    return "<Results><StatusCode>%s</StatusCode><StatusMessage>%s</StatusMessage>%s<Object><ObjectID xsi:nil='true'/></Object></Results>"
        .formatted(
            errorCode.isEmpty() ? "OK" : "Error",
            message.replace("&", "&amp;").replace("<", "&lt;"),
            errorCode.isEmpty() ? "" : "<ErrorCode>" + errorCode + "</ErrorCode>");
  }

  private String getNestedName(String elementName) {
    return listElements(request, elementName).stream()
        .map(element -> getText(element, "Name"))
        .findFirst()
        .orElse("");
  }

  private static String getText(Element parent, String name) {
    return listElements(parent, name).stream().map(Element::getTextContent).findFirst().orElse("");
  }

  private static List<Element> listElements(Element parent, String name) {
    NodeList nodes = parent.getElementsByTagNameNS(FakeRequest.PARTNER_API, name);
    return IntStream.range(0, nodes.getLength())
        .mapToObj(index -> (Element) nodes.item(index))
        .toList();
  }
}
