package dev.longview.schema.table;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Extracts the values that a rejected record may contain, without its schema. The record may be
 * delimited text, JSON, Avro or Protobuf, and may be malformed or truncated.
 */
final class RawTokens {
  private static final Pattern FIELD_SEPARATORS = Pattern.compile("[,;|\"{}:\\p{Cntrl}]+");
  private static final Pattern MARKUP_SEPARATORS =
      Pattern.compile("[,;|\"{}:\\p{Cntrl}=<>'&()\\[\\]]+");
  private static final Pattern WORD_SEPARATORS =
      Pattern.compile(MARKUP_SEPARATORS.pattern() + "|\\s+");
  private static final Pattern QUOTE = Pattern.compile("\"");
  private static final Pattern JSON_ESCAPE =
      Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|([\"\\\\/])|[bfnrt])");
  private static final Pattern BINARY_CHARACTER = Pattern.compile("[\\p{Cntrl}&&[^\\t\\r\\n]]");

  /** A dead letter keeps no more characters than this. */
  private static final int MAX_BINARY_CHARACTERS = 16 << 10;

  /** The limit of a SubscriberKey and of an email address. */
  private static final int MAX_STRING_BYTES = 254;

  private RawTokens() {}

  /**
   * Returns the tokens of {@code raw}, which is the record as UTF-8 or, if it isn't valid UTF-8, as
   * ISO-8859-1.
   *
   * @param includeWords whether to split values into words too, which finds a key in free text but
   *     can also match a part of another person's key
   */
  static Stream<String> extractTokens(String raw, boolean includeWords) {
    List<Pattern> separators =
        List.of(FIELD_SEPARATORS, QUOTE, includeWords ? WORD_SEPARATORS : MARKUP_SEPARATORS);
    Stream<String> textTokens =
        listDecodings(raw)
            .flatMap(text -> separators.stream().flatMap(pattern -> pattern.splitAsStream(text)));
    String binary = raw.substring(0, Math.min(raw.length(), MAX_BINARY_CHARACTERS));
    if (!BINARY_CHARACTER.matcher(binary).find()) {
      return textTokens;
    }
    return Stream.concat(
        textTokens,
        Stream.of(UTF_8, ISO_8859_1)
            .map(binary::getBytes)
            .flatMap(RawTokens::findLengthPrefixedStrings));
  }

  /**
   * Returns the text as it is, as UTF-8 despite its invalid bytes, and without the NULs of UTF-16.
   * Each is also unescaped once for JSON, and twice for JSON inside a JSON string.
   */
  private static Stream<String> listDecodings(String raw) {

    return Stream.of(raw, new String(raw.getBytes(ISO_8859_1), UTF_8), raw.replace("\0", ""))
        .distinct()
        .flatMap(text -> Stream.iterate(text, RawTokens::unescapeJson).limit(3).distinct());
  }

  private static String unescapeJson(String text) {
    return JSON_ESCAPE
        .matcher(text)
        .replaceAll(escape ->
            Matcher.quoteReplacement(
                escape.group(1) != null
                    ? Character.toString(HexFormat.fromHexDigits(escape.group(1)))
                    : Objects.requireNonNullElse(escape.group(2), "\n")));
  }

  /** Reads a varint at every offset, as Protobuf's length and as Avro's, which is doubled. */
  private static Stream<String> findLengthPrefixedStrings(byte[] bytes) {
    List<String> strings = new ArrayList<>();
    for (int offset = 0; offset + 1 < bytes.length; offset++) {
      boolean isOneByte = bytes[offset] >= 0;
      int varint =
          isOneByte ? bytes[offset] : (bytes[offset] & 0x7F) | ((bytes[offset + 1] & 0xFF) << 7);
      int start = offset + (isOneByte ? 1 : 2);
      addIfText(bytes, start, varint, strings);
      if (varint % 2 == 0) {
        addIfText(bytes, start, varint / 2, strings);
      }
    }
    return strings.stream();
  }

  private static void addIfText(byte[] bytes, int start, int length, List<String> strings) {
    if (length > 0 && length <= MAX_STRING_BYTES && start + length <= bytes.length) {
      String text = new String(bytes, start, length, UTF_8);
      if (text.chars().noneMatch(Character::isISOControl)) {
        strings.add(text);
      }
    }
  }
}
