package dev.longview.source.soap;

import dev.longview.common.errors.InvalidInputException;
import java.net.URI;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Connection settings for Marketing Cloud's API.
 *
 * @param accountId the business unit that tokens are requested for; null for the installed
 *     package's own
 * @param businessUnits the units to read; empty means the token's unit and all its children
 * @param zone the time zone of the API's dates, which have no offset
 * @param maxConcurrentRequests the maximum number of in-flight requests
 * @param timeout the maximum duration of one response
 * @param maxRetries the maximum number of retries of a failed request
 * @param retryDelay the delay before the first retry, which doubles with each retry
 */
public record SoapSettings(
    URI authUrl,
    String clientId,
    String clientSecret,
    @Nullable Long accountId,
    List<Long> businessUnits,
    ZoneId zone,
    int maxConcurrentRequests,
    Duration timeout,
    int maxRetries,
    Duration retryDelay) {

  private static final Pattern LOOPBACK =
      Pattern.compile("localhost|127(\\.(25[0-5]|2[0-4]\\d|1?\\d?\\d)){3}|\\[::1]");

  public SoapSettings {
    if (!isHttpsOrLoopback(authUrl)) {
      throw new InvalidInputException(
          "sources.soap.auth_url must start with https://; plain http is for loopback only.");
    }
    businessUnits = List.copyOf(businessUnits);
  }

  /** Returns whether secrets may be sent to {@code url}: it uses TLS, or is a loopback address. */
  public static boolean isHttpsOrLoopback(URI url) {
    String host = url.getHost();
    return host != null
        && url.getUserInfo() == null
        && ("https".equals(url.getScheme())
            || ("http".equals(url.getScheme()) && LOOPBACK.matcher(host).matches()));
  }

  SoapSettings withAccountId(long newAccountId) {
    return new SoapSettings(
        authUrl,
        clientId,
        clientSecret,
        newAccountId,
        businessUnits,
        zone,
        maxConcurrentRequests,
        timeout,
        maxRetries,
        retryDelay);
  }

  @Override
  public String toString() {
    return "SoapSettings[" + authUrl + "]";
  }
}
