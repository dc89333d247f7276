package dev.longview.source.soap;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.text.TextWrapper;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Follows the pages of a data extension's rows, and checks them against the reported count. */
final class RowsetReader implements Iterator<List<Map<String, String>>> {
  /** Only the path of a link is used, so the token is never sent to another host. */
  private static final Pattern NEXT_LINK =
      Pattern.compile("/v1/customobjectdata/[\\w/?&$=%.~:,+-]+$");

  private final String key;
  private final Function<String, JsonNode> pageFetcher;
  private @Nullable String nextPath;
  private long reportedCount = -1;
  private long readCount;

  RowsetReader(String key, String firstPath, Function<String, JsonNode> pageFetcher) {
    this.key = key;
    this.pageFetcher = pageFetcher;
    nextPath = firstPath;
  }

  static long getCount(JsonNode page) {
    long count = page.path("count").asLong(-1);
    if (count < 0) {
      throw new LongviewException(
          "Marketing Cloud returned a page of a data extension without a row count. Try again later.");
    }
    return count;
  }

  @Override
  public boolean hasNext() {
    return nextPath != null;
  }

  @Override
  public List<Map<String, String>> next() {
    if (nextPath == null) {
      throw new NoSuchElementException();
    }
    JsonNode page = pageFetcher.apply(nextPath);
    if (reportedCount >= 0 && getCount(page) != reportedCount) {
      throw createMismatchException("and then " + TextWrapper.format("%,d", getCount(page)));
    }
    reportedCount = getCount(page);
    List<Map<String, String>> rows =
        page.path("items").valueStream().map(RowsetReader::toRow).toList();
    readCount += rows.size();
    Matcher link = NEXT_LINK.matcher(page.path("links").path("next").asText(""));
    nextPath = link.find() && !rows.isEmpty() ? "/data" + link.group() : null;
    if (readCount > reportedCount || (nextPath == null && readCount < reportedCount)) {
      throw createMismatchException(TextWrapper.format("but returned %,d", readCount));
    }
    return rows;
  }

  private static Map<String, String> toRow(JsonNode item) {
    Map<String, String> row = new LinkedHashMap<>();
    for (String part : List.of("keys", "values")) {
      item.path(part)
          .forEachEntry((name, value) -> row.put(name.toLowerCase(Locale.ROOT), value.asText("")));
    }
    return row;
  }

  private LongviewException createMismatchException(String actual) {
    return new LongviewException(
        TextWrapper.format(
            "Marketing Cloud reported %,d rows in the data extension %s, %s, so none of them was used. Try again when nothing is writing to it.",
            reportedCount, key, actual));
  }
}
