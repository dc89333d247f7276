package dev.longview.service.output;

import java.nio.file.Path;
import java.util.Locale;

/** The output format of a result. */
public enum Format {
  TABLE,
  CSV,
  JSON,
  PARQUET;

  /** Infers the format from the extension of {@code file}. The default is CSV. */
  public static Format of(Path file) {
    String name = file.toString().toLowerCase(Locale.ROOT);
    return name.endsWith(".parquet") ? PARQUET : name.endsWith(".json") ? JSON : CSV;
  }
}
