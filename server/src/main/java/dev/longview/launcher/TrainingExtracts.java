package dev.longview.launcher;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.Writer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.SplittableRandom;

/**
 * Generates synthetic data view extracts in both common formats. To exercise the code paths of a
 * real load, they have overlapping rows, repeated opens, empty cells and enough rows for more than
 * one external sort run.
 */
final class TrainingExtracts {
  private static final String SHARED_COLUMNS =
      "JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate,AccountID,OYBAccountID,Domain";
  private static final LocalDateTime FIRST_DAY = LocalDateTime.of(2020, 12, 14, 8, 0);
  private static final DateTimeFormatter ISO = DateTimeFormatter.ISO_LOCAL_DATE_TIME;
  private static final DateTimeFormatter AM_PM =
      DateTimeFormatter.ofPattern("M/d/uuuu h:mm:ss a", Locale.US);
  private static final int JOB_COUNT = 6;
  private static final int SEND_DURATION_SECONDS = 200_000;

  /** Describes one file. Its extra columns have the same values in every row. */
  private record ExtractSpec(
      String name,
      int rowsPerJob,
      String extraColumns,
      String extraValues,
      Charset charset,
      DateTimeFormatter dateFormat) {}

  private TrainingExtracts() {}

  /**
   * Runs as a separate program, so that the AOT cache doesn't include profiles of the generator.
   */
  static void main(String[] arguments) throws IOException {
    Path directory = Files.createDirectories(Path.of(arguments[0], "extracts"));
    Files.writeString(directory.resolveSibling("longview.yaml"), "topics: {partitions: 2}");
    writeExtract(directory, new ExtractSpec("sent", 40_000, "", "", UTF_8, ISO));
    writeExtract(directory, new ExtractSpec("opens", 15_000, ",IsUnique", ",true", UTF_8, ISO));
    writeExtract(
        directory,
        new ExtractSpec(
            "clicks", 5_000, ",IsUnique,URL", ",false,https://example.com/offers", UTF_8, ISO));
    writeExtract(
        directory, new ExtractSpec("opens_more", 2_000, ",IsUnique", ",True", UTF_16, AM_PM));
  }

  private static void writeExtract(Path directory, ExtractSpec spec) throws IOException {
    try (Writer out =
        Files.newBufferedWriter(directory.resolve(spec.name + ".csv"), spec.charset)) {
      out.write(SHARED_COLUMNS + spec.extraColumns + "\n");
      for (int delivery = 0; delivery < 2 * JOB_COUNT; delivery++) {
        int job = delivery / 2;
        SplittableRandom random = new SplittableRandom(job);
        for (int row = 0; row < spec.rowsPerJob; row++) {
          int subscriberId = 1 + 997 * random.nextInt(4 * spec.rowsPerJob);
          LocalDateTime eventTime =
              FIRST_DAY.plusDays(job).plusSeconds(random.nextInt(SEND_DURATION_SECONDS));
          String domain = (row + delivery) % 50 == 0 ? "" : "example.com";
          out.write(4_000_000 + job + ",1200,1," + subscriberId + ",member-" + subscriberId + ",");
          out.write(
              spec.dateFormat.format(eventTime) + ",7000000,," + domain + spec.extraValues + "\n");
        }
      }
    }
  }
}
