package dev.longview.runtime.config;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.Section;
import dev.longview.source.soap.DataExtensionClient;
import dev.longview.source.soap.SoapSettings;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Identifies a data extension in the account of {@code sources.soap}.
 *
 * @param key the external key
 * @param businessUnit the MID of the unit that owns it; null for the unit of the access token
 */
public record DataExtensionAddress(String key, @Nullable Long businessUnit) {
  static DataExtensionAddress read(Section section) {
    return new DataExtensionAddress(
        section.readRequiredText("key"),
        section.readValue("business_unit", "a business unit's MID", Long::valueOf).orElse(null));
  }

  /**
   * Returns the credentials of {@code sources.soap}.
   *
   * @throws InvalidInputException if {@code sources.soap} is missing or its secret is unavailable
   */
  public static SoapSettings getApiSettings(RuntimeSettings settings) {
    return settings
        .soap()
        .orElseThrow(() ->
            new InvalidInputException(
                "A data extension needs Marketing Cloud's API credentials. Set auth_url, client_id and client_secret under sources.soap."))
        .getApiSettings();
  }

  public DataExtensionClient createClient(RuntimeSettings settings) {
    return new DataExtensionClient(getApiSettings(settings), businessUnit, key);
  }

  /** Returns text that is equal for two addresses that differ only in the case of the key. */
  public String formatIdentity() {
    return key.toLowerCase(Locale.ROOT) + (businessUnit == null ? "" : "@" + businessUnit);
  }
}
