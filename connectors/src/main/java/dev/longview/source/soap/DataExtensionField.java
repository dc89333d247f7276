package dev.longview.source.soap;

import java.util.Set;

/**
 * One field of a data extension.
 *
 * @param type the API's FieldType, such as Text or Date
 * @param maxLength the length of a text or the precision of a decimal; 0 if there is no limit
 * @param objectId the id that the service assigned; empty for a field that is yet to be created
 */
public record DataExtensionField(
    String name, String type, int maxLength, int scale, boolean isPrimaryKey, String objectId) {
  public static final String TEXT = "Text";
  public static final String DECIMAL = "Decimal";

  private static final Set<String> TEXT_TYPES = Set.of(TEXT, "EmailAddress", "Phone", "Locale");

  /** Whether {@code value} is too long for the field. */
  public boolean isExceededBy(String value) {
    return maxLength > 0 && TEXT_TYPES.contains(type) && value.length() > maxLength;
  }
}
