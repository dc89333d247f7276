package dev.longview.service.output;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.EnumFeature;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.longview.common.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Formats and escapes values, identically for every output format. */
public final class ValueFormatter {
  private static final double MIN_PLAIN_NOTATION = 1e-9;
  private static final double MAX_PLAIN_NOTATION = 1e21;

  private final ZoneId zone;
  private @Nullable ObjectMapper mapper;

  public ValueFormatter(ZoneId zone) {
    this.zone = zone;
  }

  /**
   * Formats {@code value}. An instant is ISO 8601 with the zone's offset, and null is the empty
   * string.
   */
  public String formatValue(@Nullable Object value) {
    return switch (value) {
      case null -> "";
      case String text -> text;
      case Long number -> number.toString();
      case Instant instant -> formatIsoTime(OffsetDateTime.ofInstant(instant, zone));
      case BigDecimal decimal -> decimal.toPlainString();
      // Double.toString uses plain notation in this range, and is faster than BigDecimal.
      case Double number when Math.abs(number) >= 1e-3 && Math.abs(number) < 1e7 ->
          number.toString();
      case Double number
          when Math.abs(number) >= MIN_PLAIN_NOTATION && Math.abs(number) < MAX_PLAIN_NOTATION ->
          BigDecimal.valueOf(number).toPlainString();
      case LocalDateTime time -> DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
      case Enum<?> constant -> constant.name().toLowerCase(Locale.ROOT);
      default -> isNested(value) ? formatJson(value) : value.toString();
    };
  }

  /**
   * {@link OffsetDateTime#toString} is much faster than the formatter, and differs only if the
   * seconds are 0 or have a fraction.
   */
  private static String formatIsoTime(OffsetDateTime time) {
    return time.getNano() == 0 && time.getSecond() != 0
        ? time.toString()
        : DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time);
  }

  static boolean isNested(Object value) {
    return value instanceof Collection
        || value instanceof Map
        || value instanceof Record
        || value instanceof JsonNode;
  }

  private String formatJson(Object value) {
    try {
      return getMapper().writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Creates the mapper lazily, because that is slow and rows without nested values don't need it.
   */
  ObjectMapper getMapper() {
    if (mapper == null) {
      JsonSerializer<Instant> zonedInstantSerializer =
          new JsonSerializer<>() {
            @Override
            public void serialize(Instant instant, JsonGenerator json, SerializerProvider unused)
                throws IOException {
              json.writeString(formatValue(instant));
            }
          };
      mapper =
          Json.MAPPER
              .copy()
              .setDefaultPropertyInclusion(JsonInclude.Include.ALWAYS)
              .configure(EnumFeature.WRITE_ENUMS_TO_LOWERCASE, true)
              .registerModule(
                  new SimpleModule().addSerializer(Instant.class, zonedInstantSerializer));
    }
    return mapper;
  }
}
