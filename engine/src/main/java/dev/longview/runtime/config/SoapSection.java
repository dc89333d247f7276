package dev.longview.runtime.config;

import dev.longview.config.Deferred;
import dev.longview.config.Section;
import dev.longview.source.soap.SoapSettings;
import java.net.URI;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;

/**
 * The settings under {@code sources.soap}.
 *
 * @param overlap how far before the watermark a pull starts, to include late events
 * @param interval the time between the service's pulls
 */
public record SoapSection(Deferred<SoapSettings> apiSettings, Duration overlap, Duration interval) {
  /** Returns the API settings, or throws as {@link Deferred#checkResolved} does. */
  public SoapSettings getApiSettings() {
    return apiSettings.get();
  }

  static Optional<SoapSection> read(Section sources, ZoneId zone) {
    Section soap = sources.getSourceSection("soap");
    if (!sources.isMapping("soap")) {
      return Optional.empty();
    }
    Optional<URI> authUrl = readAuthUrl(soap);
    String clientId = soap.readRequiredText("client_id");
    String clientSecret = soap.readRequiredText("client_secret");
    Long accountId =
        soap.readValue("account_id", "a business unit's MID", Long::valueOf).orElse(null);
    List<Long> businessUnits = readBusinessUnits(soap);
    ZoneId apiZone = soap.readZone("zone").orElse(zone);
    int maxConcurrentRequests = soap.readInt("requests", 1, 32).orElse(4);
    Duration timeout = soap.readDuration("timeout", 60).orElse(Duration.ofMinutes(5));
    int maxRetries = soap.readInt("retries", 0, 20).orElse(6);
    Duration overlap = soap.readDuration("overlap").orElse(Duration.ofHours(24));
    Duration interval = soap.readDuration("interval").orElse(Duration.ofHours(6));
    Duration retryDelay = Duration.ofSeconds(1);
    Optional<SoapSettings> api =
        authUrl.map(url ->
            new SoapSettings(
                url,
                clientId,
                clientSecret,
                accountId,
                businessUnits,
                apiZone,
                maxConcurrentRequests,
                timeout,
                maxRetries,
                retryDelay));
    return Optional.of(new SoapSection(soap.createDeferred(api), overlap, interval));
  }

  /** The error message omits an invalid URL, since it may contain a password. */
  private static Optional<URI> readAuthUrl(Section soap) {
    String expected = "https://SUBDOMAIN.auth.marketingcloudapis.com";
    if (!soap.has("auth_url")) {
      soap.addError("auth_url", "is missing: it looks like " + expected);
    }
    Optional<String> text = soap.readText("auth_url");
    Optional<URI> url;
    try {
      url = text.map(URI::create).filter(SoapSettings::isHttpsOrLoopback);
    } catch (IllegalArgumentException e) {
      url = Optional.empty();
    }
    if (text.isPresent() && url.isEmpty()) {
      soap.addError("auth_url", "must look like " + expected + "; plain http is for loopback only");
    }
    return url;
  }

  private static List<Long> readBusinessUnits(Section soap) {
    List<String> units = soap.readStringList("business_units");
    if (units.stream().allMatch(unit -> unit.matches("\\d{1,18}"))) {
      return units.stream().map(Long::valueOf).toList();
    }
    if (!units.equals(List.of("all"))) {
      soap.addError("business_units", "must be all, or a list of MIDs such as [7001234, 7005678]");
    }
    return List.of();
  }
}
