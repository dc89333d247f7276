package dev.longview.source.soap;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The API's response to one Retrieve or Describe call.
 *
 * @param status the OverallStatus, or the text of a SOAP fault
 * @param results the values of the requested properties for each result; a missing value is null
 */
record RetrieveResponse(String status, @Nullable String requestId, List<String[]> results) {
  boolean isLastPage() {
    return status.equals("OK");
  }

  boolean hasMore() {
    return status.equals("MoreDataAvailable");
  }
}
