package dev.longview.source.file.format;

import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.dhatim.fastexcel.reader.ReadableWorkbook;
import org.dhatim.fastexcel.reader.ReadingOptions;
import org.dhatim.fastexcel.reader.Row;
import org.dhatim.fastexcel.reader.Sheet;
import org.dhatim.fastexcel.reader.SheetVisibility;

/** An {@code .xlsx} file that has passed {@link WorkbookLimits}. */
public final class Workbook implements Closeable {
  /** A sheet that has at least one value. */
  public record SheetInfo(int index, String name, boolean hidden) {}

  /** A call of the workbook library. */
  @FunctionalInterface
  interface LibraryCall<T> {
    T call() throws IOException;
  }

  private static final int MAX_SHEETS = 256;

  private final ReadableWorkbook workbook;

  public Workbook(Path file) throws IOException {
    boolean hasStyles;
    try (ZipFile zip = new ZipFile(file.toFile(), StandardCharsets.ISO_8859_1)) {
      hasStyles = zip.stream().anyMatch(entry -> entry.getName().matches("(?i).*styles\\d*\\.xml"));
    }
    // The library fails if it is asked for cell formats and the optional styles are absent.
    ReadingOptions options = new ReadingOptions(hasStyles, true);
    workbook = callLibrary(() -> new ReadableWorkbook(file.toFile(), options));
  }

  public List<SheetInfo> listSheets() throws IOException {
    if (workbook.getSheet(MAX_SHEETS).isPresent()) {
      throw new MalformedFileException("has more than " + MAX_SHEETS + " sheets. Split it.");
    }
    List<SheetInfo> sheets = new ArrayList<>();
    for (Sheet sheet : workbook.getSheets().toList()) {
      try (Stream<Row> rows = callLibrary(sheet::openStream)) {
        if (callLibrary(() -> rows.anyMatch(row -> row.getFirstNonEmptyCell().isPresent()))) {
          sheets.add(
              new SheetInfo(
                  sheet.getIndex(),
                  String.valueOf(sheet.getName()),
                  sheet.getVisibility() != SheetVisibility.VISIBLE));
        }
      }
    }
    return sheets;
  }

  /** Opens {@code sheet} before its first row. Closing the result closes this workbook. */
  public SheetRecords openSheet(SheetInfo sheet) {
    return new SheetRecords(this, workbook.getSheet(sheet.index()).orElseThrow());
  }

  /** The library reports malformed content through many types of unchecked exception. */
  static <T> T callLibrary(LibraryCall<T> libraryCall) throws MalformedFileException {
    try {
      return libraryCall.call();
    } catch (IOException | RuntimeException e) {
      // The library's message is omitted: it can contain values, which may be personal data.
      throw createDamagedException();
    }
  }

  static MalformedFileException createDamagedException() {
    return new MalformedFileException(
        "is a damaged workbook, or is not in the default .xlsx format. Save it again as .xlsx.");
  }

  @Override
  public void close() throws IOException {
    workbook.close();
  }
}
