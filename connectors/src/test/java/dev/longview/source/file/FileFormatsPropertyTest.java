package dev.longview.source.file;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.json.Json;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class FileFormatsPropertyTest {
  private static final List<String> DATE_PATTERNS =
      List.of(
          "yyyy-MM-dd HH:mm:ss",
          "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
          "M/d/yyyy h:mm:ss a",
          "d/M/yyyy h:mm:ss a",
          "MM/dd/yyyy HH:mm:ss.SSS",
          "dd/MM/yyyy HH:mm:ss",
          "d.M.yyyy H:mm:ss",
          "dd-MM-yyyy HH:mm:ss xx");
  private static final List<List<String>> BOOLEANS =
      List.of(List.of("True", "False"), List.of("1", "0"), List.of("YES", "no"), List.of("t", "f"));
  private static final List<String> TEXTS =
      List.of("plain", "a,b;c|d\te", "say \"hi\"", "two\r\nlines", " édge 😀 ", "=1+1", "'quoted");

  @Property(tries = 150, seed = "1")
  void parsesEveryFormatToSameEvents(@ForAll long seed) {
    Random random = new Random(seed);
    List<Map<String, Object>> events = generateEvents(random);
    TestFileReader reader =
        new TestFileReader().readFile("clicks", serializeInRandomFormat(events, random));
    assertThat(reader.rejections).isEmpty();
    assertThat(reader.rows).isEqualTo(events);
  }

  @Property(tries = 500, seed = "2")
  void parsesOrCleanlyRejectsMutatedBytes(@ForAll long seed) {
    Random random = new Random(seed);
    byte[] bytes = serializeInRandomFormat(generateEvents(random), random);
    for (int count = random.nextInt(4); count >= 0; count--) {
      bytes[random.nextInt(bytes.length)] =
          random.nextBoolean()
              ? (byte) random.nextInt()
              : (byte) "\",\n\r9/{".charAt(random.nextInt(7));
    }
    int length = random.nextInt(5) == 0 ? random.nextInt(bytes.length) : bytes.length;
    try {
      TestFileReader reader = new TestFileReader().readFile("clicks", Arrays.copyOf(bytes, length));
      assertThat(reader.report.parts().stream().mapToLong(FileReport.Part::rowCount).sum())
          .isEqualTo(reader.rows.size() + reader.rejections.size());
    } catch (InvalidInputException e) {
      assertThat(e.getMessage()).contains("clicks").doesNotContain("Exception", "null");
    }
  }

  private static List<Map<String, Object>> generateEvents(Random random) {
    List<Map<String, Object>> events = new ArrayList<>();
    for (int count = random.nextInt(12); count >= 0; count--) {
      // The last event has an unambiguous date, which determines the date order of the others.
      long day = count == 0 ? 19 : random.nextInt(365);
      events.add(
          Map.of(
              "JobID", random.nextLong(1L << 50),
              "ListID", random.nextLong(99),
              "BatchID", random.nextLong(3),
              "SubscriberID", random.nextLong(1L << 33),
              "EventDate",
                  Instant.parse("2026-01-01T06:00:00Z")
                      .plusSeconds(day * 86_400 + random.nextInt(86_400)),
              "IsUnique", random.nextBoolean(),
              "LinkName", pickRandom(TEXTS, random)));
    }
    return events;
  }

  private static byte[] serializeInRandomFormat(List<Map<String, Object>> events, Random random) {
    DateTimeFormatter dateFormatter =
        DateTimeFormatter.ofPattern(pickRandom(DATE_PATTERNS, random), Locale.US)
            .withZone(ZoneOffset.ofHours(-6));
    List<String> booleans = pickRandom(BOOLEANS, random);
    List<String> columns = new ArrayList<>(events.getFirst().keySet().stream().sorted().toList());
    columns.add("Extra");
    Collections.shuffle(columns, random);
    boolean upperCaseNames = random.nextBoolean();
    List<Map<String, String>> rows = new ArrayList<>();
    for (Map<String, Object> event : events) {
      Map<String, String> row = new LinkedHashMap<>();
      for (String column : columns) {
        Object value = event.getOrDefault(column, pickRandom(TEXTS, random));
        row.put(
            upperCaseNames ? column.toUpperCase(Locale.ROOT) : column,
            value instanceof Instant time
                ? dateFormatter.format(time)
                : value instanceof Boolean flag ? booleans.get(flag ? 0 : 1) : value.toString());
      }
      rows.add(row);
    }
    List<String> lines =
        random.nextInt(5) == 0
            ? rows.stream().map(Json::write).toList()
            : formatDelimitedLines(rows, random);
    String text = String.join(pickRandom(List.of("\n", "\r\n", "\r", "\n\n"), random), lines);
    byte[] bytes =
        random.nextInt(3) == 0
            ? text.getBytes(UTF_8)
            : ("\uFEFF" + text).getBytes(pickRandom(List.of(UTF_8, UTF_16LE, UTF_16BE), random));
    return pickRandom(
        List.of(bytes, bytes, TestFileReader.gzip(bytes), TestFileReader.zip("clicks.csv", bytes)),
        random);
  }

  private static List<String> formatDelimitedLines(List<Map<String, String>> rows, Random random) {
    String separator = pickRandom(List.of(",", ";", "\t", "|"), random);
    boolean quoteAll = random.nextBoolean();
    Function<String, String> quoteIfNeeded =
        text -> quoteAll || TEXTS.indexOf(text) > 0 ? '"' + text.replace("\"", "\"\"") + '"' : text;
    List<String> lines =
        new ArrayList<>(pickRandom(List.of(List.of(), List.of("Export", "")), random));
    lines.add(
        rows.getFirst().keySet().stream()
            .map(quoteIfNeeded)
            .collect(Collectors.joining(separator)));
    rows.forEach(row ->
        lines.add(row.values().stream().map(quoteIfNeeded).collect(Collectors.joining(separator))));
    return lines;
  }

  private static <T> T pickRandom(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
