package dev.longview.source.soap.fake;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The properties of the fake's object types, and which of them can be retrieved. */
final class FakeDefinitions {
  private static final String EVENT =
      "Client.ID SendID SubscriberKey EventDate EventType BatchID TriggeredSendDefinitionObjectID ";

  private static final Map<String, String> RETRIEVABLE =
      Map.ofEntries(
          Map.entry("SentEvent", EVENT + "ListID SubscriberID"),
          Map.entry("NotSentEvent", EVENT + "ListID SubscriberID"),
          Map.entry("OpenEvent", EVENT),
          Map.entry("ClickEvent", EVENT + "URLID URL"),
          Map.entry("BounceEvent", EVENT + "SMTPCode BounceCategory SMTPReason BounceType"),
          Map.entry("UnsubEvent", EVENT + "List.ID IsMasterUnsubscribed"),
          Map.entry(
              "Send",
              "ID Client.ID EmailName Subject FromName FromAddress SendDate SentDate CreatedDate"
                  + " ModifiedDate Status IsAlwaysOn NumberSent NumberDelivered UniqueOpens"
                  + " UniqueClicks HardBounces SoftBounces OtherBounces Unsubscribes"),
          Map.entry(
              "Subscriber",
              "ID Client.ID SubscriberKey EmailAddress Status CreatedDate UnsubscribedDate"),
          Map.entry(
              "SubscriberStatusEvent",
              "Client.ID SubscriberID SubscriberKey CurrentStatus PreviousStatus ReasonUnsub CreatedDate"),
          Map.entry(
              "List", "ID Client.ID ListName Type ListClassification CreatedDate ModifiedDate"),
          Map.entry(
              "ListSubscriber",
              "Client.ID ListID SubscriberKey Status CreatedDate ModifiedDate UnsubscribedDate"));

  /** The WSDL gives every object these properties, whether or not they can be retrieved. */
  private static final List<String> INHERITED =
      List.of("ModifiedDate", "CustomerKey", "CorrelationID");

  private final Set<String> disabledProperties = ConcurrentHashMap.newKeySet();

  void disableProperty(String objectType, String property) {
    disabledProperties.add(objectType + "." + property);
  }

  void enableAllProperties() {
    disabledProperties.clear();
  }

  /** Returns whether each property of {@code objectType} is retrievable. */
  Map<String, Boolean> describeProperties(String objectType) {
    Map<String, Boolean> properties = new LinkedHashMap<>();
    INHERITED.forEach(name -> properties.put(name, false));
    Pattern.compile(" ")
        .splitAsStream(RETRIEVABLE.getOrDefault(objectType, "ID"))
        .forEach(
            name -> properties.put(name, !disabledProperties.contains(objectType + "." + name)));
    return properties;
  }

  /**
   * Lists the properties that {@code request} selects or filters by, and that can't be retrieved.
   */
  List<String> listUnretrievable(FakeRequest request) {
    Map<String, Boolean> properties = describeProperties(request.objectType());
    return Stream.concat(request.properties().stream(), request.filterProperties().stream())
        .filter(name -> !properties.getOrDefault(name, false))
        .toList();
  }
}
