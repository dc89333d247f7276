package dev.longview.source.file;

import dev.longview.schema.parse.DecimalMark;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.source.file.format.Cells;
import dev.longview.source.file.format.Records;
import java.io.IOException;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Determines a file's decimal mark from its unambiguous numbers. It scans the file on first use,
 * which is only when a number such as {@code 1,234} is parsed.
 */
final class DecimalMarkDetector {
  /** The scan continues for this many records after the first mark, to find a contradiction. */
  private static final int CONFIRMING_RECORD_COUNT = 10_000;

  private final FileSection section;
  private final ReadContext context;
  private @Nullable Set<DecimalMark> marks;

  DecimalMarkDetector(FileSection section, ReadContext context) {
    this.section = section;
    this.context = context;
  }

  /** Returns null if the file's numbers imply no mark, or both. */
  @Nullable DecimalMark findMark() {
    if (marks == null) {
      marks = scanForMarks();
    }
    return marks.size() == 1 ? marks.iterator().next() : null;
  }

  private Set<DecimalMark> scanForMarks() {
    Set<DecimalMark> foundMarks = EnumSet.noneOf(DecimalMark.class);
    try (Records records = section.opener().open()) {
      RecordRouter router = new RecordRouter(section.file(), records, context);
      int remainingCount = CONFIRMING_RECORD_COUNT;
      while (remainingCount > 0 && records.next()) {
        scanRecord(records.getCells(), router, foundMarks);
        remainingCount -= foundMarks.isEmpty() ? 0 : 1;
      }
    } catch (IOException e) {
      throw RowFileReader.translateException(section.file(), e);
    }
    return foundMarks;
  }

  private static void scanRecord(Cells cells, RecordRouter router, Set<DecimalMark> foundMarks) {
    if (cells.getParseError() != null) {
      return;
    }
    try {
      router
          .selectRoute(cells)
          .mappers()
          .forEach(mapper -> mapper.detectDecimalMarks(cells, foundMarks));
    } catch (InvalidRowException e) {
      // The main pass over the file rejects the record.
    }
  }
}
