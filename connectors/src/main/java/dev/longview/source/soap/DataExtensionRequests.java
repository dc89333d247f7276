package dev.longview.source.soap;

import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLStreamException;
import org.jspecify.annotations.Nullable;

/** The bodies of the SOAP requests for the data extension with the external key {@code key}. */
record DataExtensionRequests(String key) {
  void writeFieldRetrieval(SoapWriter xml) throws XMLStreamException {
    xml.startMessage("RetrieveRequestMsg");
    xml.startElement("RetrieveRequest");
    xml.writeElement("ObjectType", "DataExtensionField");
    for (String property :
        List.of("ObjectID", "Name", "FieldType", "MaxLength", "Scale", "IsPrimaryKey")) {
      xml.writeElement("Properties", property);
    }
    xml.writeComparison("Filter", "DataExtension.CustomerKey", "equals", "Value", List.of(key));
  }

  void writeCreation(
      SoapWriter xml, List<DataExtensionField> fields, @Nullable String sendableField)
      throws XMLStreamException {
    xml.startMessage("CreateRequest");
    xml.writeElement("Options", "");
    xml.startTypedElement("Objects", "DataExtension");
    xml.writeElement("CustomerKey", key);
    xml.writeElement("Name", key);
    xml.writeElement("IsSendable", Boolean.toString(sendableField != null));
    if (sendableField != null) {
      xml.startElement("SendableDataExtensionField");
      xml.writeElement("Name", sendableField);
      xml.endElement();
      xml.startElement("SendableSubscriberField");
      xml.writeElement("Name", "Subscriber Key");
      xml.writeElement("Value", "");
      xml.endElement();
    }
    xml.startElement("Fields");
    for (DataExtensionField field : fields) {
      writeField(xml, field);
    }
  }

  void writeDeletion(SoapWriter xml, List<Map<String, String>> primaryKeys)
      throws XMLStreamException {
    xml.startMessage("DeleteRequest");
    xml.writeElement("Options", "");
    for (Map<String, String> primaryKey : primaryKeys) {
      xml.startTypedElement("Objects", "DataExtensionObject");
      xml.writeElement("CustomerKey", key);
      xml.startElement("Keys");
      for (Map.Entry<String, String> part : primaryKey.entrySet()) {
        xml.startElement("Key");
        xml.writeElement("Name", part.getKey());
        xml.writeElement("Value", part.getValue());
        xml.endElement();
      }
      xml.endElement();
      xml.endElement();
    }
  }

  private static void writeField(SoapWriter xml, DataExtensionField field)
      throws XMLStreamException {
    xml.startElement("Field");
    xml.writeElement("Name", field.name());
    if (field.type().equals(DataExtensionField.DECIMAL)) {
      xml.writeElement("Scale", Integer.toString(field.scale()));
    }
    if (field.maxLength() > 0) {
      xml.writeElement("MaxLength", Integer.toString(field.maxLength()));
    }
    xml.writeElement("IsRequired", Boolean.toString(field.isPrimaryKey()));
    xml.writeElement("IsPrimaryKey", Boolean.toString(field.isPrimaryKey()));
    xml.writeElement("FieldType", field.type());
    xml.endElement();
  }
}
