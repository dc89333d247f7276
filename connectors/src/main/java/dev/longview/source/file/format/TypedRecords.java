package dev.longview.source.file.format;

import dev.longview.schema.table.InvalidRowException;
import java.util.ArrayList;
import java.util.List;

/**
 * Base class for formats whose values have a {@link ValueKind} and are written to their cells
 * individually.
 */
abstract class TypedRecords implements Records {
  final CellPage page = new CellPage();
  final Cells cells = new Cells();
  final List<String> names = new ArrayList<>();

  /**
   * Builds the next record. An invalid value fails only that record, but an exceeded limit fails
   * the file.
   */
  final void buildRecord(long lineNumber, Runnable putValues) throws MalformedFileException {
    page.clear().beginRecord(lineNumber);
    try {
      putValues.run();
      completeRecord();
    } catch (InvalidRowException e) {
      completeRecord().setParseError(String.valueOf(e.getMessage()));
    } catch (LimitExceededException e) {
      throw e.toMalformedFileException(lineNumber);
    }
  }

  private Cells completeRecord() {
    page.endRecord();
    return cells.moveToRecord(page, 0);
  }

  @Override
  public final List<String> getColumnNames() {
    return names;
  }

  @Override
  public final Cells getCells() {
    return cells;
  }
}
