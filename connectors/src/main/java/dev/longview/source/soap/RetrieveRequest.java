package dev.longview.source.soap;

import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import javax.xml.stream.XMLStreamException;
import org.jspecify.annotations.Nullable;

/**
 * Writes the envelope of a Retrieve or Describe call, with its elements in the order that the WSDL
 * defines.
 */
final class RetrieveRequest {
  private final SoapWriter xml;
  private final SoapSettings settings;

  private RetrieveRequest(SoapWriter xml, SoapSettings settings) {
    this.xml = xml;
    this.settings = settings;
  }

  /**
   * Serializes the request for the first page of {@code query}, or for its next page if {@code
   * continueRequestId} is not null. It requests the properties of {@code type}.
   */
  static byte[] writeRetrieve(
      SoapSettings settings,
      String token,
      ObjectType type,
      Query query,
      @Nullable String continueRequestId) {
    return SoapWriter.writeEnvelope(
        token,
        xml ->
            new RetrieveRequest(xml, settings).writeRetrieveBody(type, query, continueRequestId));
  }

  /** Serializes the request for the definition of {@code type}. */
  static byte[] writeDescribe(SoapSettings settings, String token, ObjectType type) {
    return SoapWriter.writeEnvelope(
        token, xml -> new RetrieveRequest(xml, settings).writeDescribeBody(type));
  }

  private void writeDescribeBody(ObjectType type) throws XMLStreamException {
    xml.startMessage("DefinitionRequestMsg");
    xml.startElement("DescribeRequests");
    xml.startElement("ObjectDefinitionRequest");
    xml.writeElement("ObjectType", type.name());
  }

  private void writeRetrieveBody(ObjectType type, Query query, @Nullable String continueRequestId)
      throws XMLStreamException {
    xml.startMessage("RetrieveRequestMsg");
    xml.startElement("RetrieveRequest");
    for (long businessUnitId : query.spansUnits() ? settings.businessUnits() : List.<Long>of()) {
      xml.startElement("ClientIDs");
      xml.writeElement("ID", Long.toString(businessUnitId));
      xml.endElement();
    }
    xml.writeElement("ObjectType", type.name());
    for (String property : type.listPropertyNames()) {
      xml.writeElement("Properties", property);
    }
    writeFilter(query);
    if (continueRequestId != null) {
      xml.writeElement("ContinueRequest", continueRequestId);
    }
    if (query.spansUnits() && settings.businessUnits().isEmpty()) {
      xml.writeElement("QueryAllAccounts", "true");
    }
  }

  private void writeFilter(Query query) throws XMLStreamException {
    switch (query) {
      case Query.Window window ->
          writeDateFilter("Filter", Property.DATE.getApiName(), window.from(), window.to());
      case Query.Jobs jobs ->
          writeDateFilter("Filter", jobs.date().getApiName(), jobs.from(), jobs.to());
      case Query.StatusChanges changes ->
          writeDateFilter(
              "Filter", Property.STATUS_CHANGE_DATE.getApiName(), changes.from(), changes.to());
      case Query.Sends sends -> {
        startConjunction(Property.JOB, List.of(sends.jobId()));
        writeValueFilter("RightOperand", Property.SUBSCRIBER_KEY, sends.subscriberKeys());
        xml.endElement();
      }
      case Query.SubscribersByKey subscribers ->
          writeValueFilter("Filter", Property.SUBSCRIBER_KEY, subscribers.subscriberKeys());
      case Query.ListMembers members -> writeMemberFilter(members.listIds(), members.change());
      case Query.Subscribers _, Query.Lists _ -> {}
    }
  }

  private void writeMemberFilter(List<Long> listIds, Query.@Nullable MemberChange change)
      throws XMLStreamException {
    if (change == null) {
      writeValueFilter("Filter", Property.LIST, listIds);
    } else {
      startConjunction(Property.LIST, listIds);
      writeDateFilter("RightOperand", change.date().getApiName(), change.from(), change.to());
      xml.endElement();
    }
  }

  /** Starts an AND filter and writes its left operand. The caller writes the right operand. */
  private void startConjunction(Property property, List<?> values) throws XMLStreamException {
    xml.startTypedElement("Filter", "ComplexFilterPart");
    writeValueFilter("LeftOperand", property, values);
    xml.writeElement("LogicalOperator", "AND");
  }

  /**
   * The "between" operator includes both bounds, and the API's dates have millisecond precision.
   */
  private void writeDateFilter(String name, String property, Instant from, Instant to)
      throws XMLStreamException {
    List<String> bounds = List.of(formatDate(from), formatDate(to.minusMillis(1)));
    xml.writeComparison(name, property, "between", "DateValue", bounds);
  }

  /** The API refuses the operator IN with a single value. */
  private void writeValueFilter(String name, Property property, List<?> values)
      throws XMLStreamException {
    xml.writeComparison(
        name,
        property.getApiName(),
        values.size() == 1 ? "equals" : "IN",
        "Value",
        values.stream().map(String::valueOf).toList());
  }

  private String formatDate(Instant instant) {
    return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(instant.atZone(settings.zone()));
  }
}
