package dev.longview.source.soap.fake;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Builds the SOAP responses of the fake Marketing Cloud server. */
final class FakeReplies {
  private static final ZoneOffset SERVER_ZONE = ZoneOffset.ofHours(-6);
  private static final DateTimeFormatter PAIR_DATE_FORMAT =
      DateTimeFormatter.ofPattern("M/d/yyyy h:mm:ss a", Locale.US);
  private static final String ENVELOPE_START =
      """
      <?xml version="1.0" encoding="utf-8"?>
      <soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/" \
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><soap:Body>\
      """;
  private static final String ENVELOPE_END = "</soap:Body></soap:Envelope>";

  private FakeReplies() {}

  static String formatFault(String message) {
    return ENVELOPE_START
        + "<soap:Fault><faultcode>soap:Server</faultcode><faultstring>"
        + message
        + "</faultstring></soap:Fault>"
        + ENVELOPE_END;
  }

  static String formatPage(
      String status,
      String requestId,
      String objectType,
      List<FakeObject> objects,
      List<String> properties) {
    StringBuilder xml = new StringBuilder(ENVELOPE_START);
    xml.append("<RetrieveResponseMsg xmlns=\"" + FakeRequest.PARTNER_API + "\">");
    appendElement(xml, "OverallStatus", status);
    appendElement(xml, "RequestID", requestId);
    for (FakeObject object : objects) {
      boolean isExtension = objectType.equals("SubscriberStatusEvent");
      xml.append("<Results xsi:type=\"")
          .append(isExtension ? "ObjectExtension" : objectType)
          .append("\">");
      xml.append("<PartnerKey xsi:nil=\"true\"/><ObjectID xsi:nil=\"true\"/>");
      if (isExtension) {
        appendExtension(xml, objectType, object, properties);
      } else {
        properties.forEach(
            property -> appendProperty(xml, objectType, property, object.getProperty(property)));
      }
      if (objectType.equals("Subscriber")) {
        // Profile attributes come unrequested, and can have the name of a property.
        xml.append("<Attributes><Name>Status</Name><Value>Gold</Value></Attributes>");
      }
      xml.append("</Results>");
    }
    return xml.append("</RetrieveResponseMsg>").append(ENVELOPE_END).toString();
  }

  /**
   * Formats a Describe response, in which a property has nested elements with names of their own.
   */
  static String formatDefinition(String objectType, Map<String, Boolean> isRetrievableByName) {
    StringBuilder xml = new StringBuilder(ENVELOPE_START);
    xml.append(
        "<DefinitionResponseMsg xmlns=\"" + FakeRequest.PARTNER_API + "\"><ObjectDefinition>");
    appendElement(xml, "ObjectType", objectType);
    isRetrievableByName.forEach((name, isRetrievable) -> {
      xml.append("<Properties><PartnerKey xsi:nil=\"true\"/><ObjectID xsi:nil=\"true\"/>");
      appendElement(xml, "Name", name);
      appendElement(xml, "IsRetrievable", isRetrievable);
      xml.append("<References><Reference><Name>ID</Name></Reference></References></Properties>");
    });
    xml.append("</ObjectDefinition><RequestID>none</RequestID></DefinitionResponseMsg>");
    return xml.append(ENVELOPE_END).toString();
  }

  /** An ObjectExtension has its values as text, with an empty element for a missing one. */
  private static void appendExtension(
      StringBuilder xml, String objectType, FakeObject object, List<String> properties) {
    appendElement(xml, "Type", objectType);
    xml.append("<Properties>");
    for (String name : properties) {
      Object value = Objects.requireNonNullElse(object.getProperty(name), "");
      xml.append("<Property>");
      appendElement(xml, "Name", name);
      appendElement(
          xml,
          "Value",
          value instanceof Instant date
              ? PAIR_DATE_FORMAT.format(date.atOffset(SERVER_ZONE))
              : value);
      xml.append("</Property>");
    }
    xml.append("</Properties>");
  }

  private static void appendProperty(
      StringBuilder xml, String objectType, String name, @Nullable Object value) {
    if (objectType.equals("ListSubscriber") && name.equals("ListID")) {
      appendElement(xml, name, value);
      return;
    }
    switch (name) {
      case "List.ID" -> xml.append("<List><ID>").append(value).append("</ID></List>");
      case "Client.ID" -> xml.append("<Client><ID>").append(value).append("</ID></Client>");
      case "ListID", "SubscriberID" -> {
        xml.append("<PartnerProperties>");
        appendElement(xml, "Name", name);
        appendElement(xml, "Value", value);
        xml.append("</PartnerProperties>");
      }
      default ->
          appendElement(
              xml,
              name,
              value instanceof Instant date
                  ? DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(date.atOffset(SERVER_ZONE))
                  : value);
    }
  }

  private static void appendElement(StringBuilder xml, String name, @Nullable Object value) {
    if (value != null) {
      String text =
          value.toString().replace("&", "&amp;").replace("<", "&lt;").replace("\033", "&#x1B;");
      xml.append('<').append(name).append('>').append(text).append("</").append(name).append('>');
    }
  }
}
