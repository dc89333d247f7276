package dev.longview.source.file;

import static dev.longview.source.file.NoRowsException.Category.EMPTY;
import static dev.longview.source.file.NoRowsException.Category.UNRECOGNIZED;
import static dev.longview.source.file.NoRowsException.Category.UNRELATED;

import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.source.file.ArchiveReader.Member;
import dev.longview.source.file.format.Content;
import dev.longview.source.file.format.DelimitedRecords;
import dev.longview.source.file.format.JsonLinesRecords;
import dev.longview.source.file.format.ParquetRecords;
import dev.longview.source.file.format.Records;
import dev.longview.source.file.format.SheetRecords;
import dev.longview.source.file.format.SingerRecords;
import dev.longview.source.file.format.SingerStream;
import dev.longview.source.file.format.TextSource;
import dev.longview.source.file.format.Workbook;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Detects the format of an uncompressed file from its content, regardless of its extension. */
final class FormatDetector {
  private final ReadContext context;
  private final ReadOptions options;
  private final TempFiles tempFiles;

  FormatDetector(ReadContext context, TempFiles tempFiles) {
    this.context = context;
    this.tempFiles = tempFiles;
    options = context.options();
  }

  /** Returns at least one section. */
  List<FileSection> listSections(Member member) throws IOException {
    InputFile file = member.file();
    if (file.discovered() && FileNames.isUnfinishedOrHidden(file.getBaseName())) {
      return createUnloadable(file, new NoRowsException(UNRELATED, "is hidden or unfinished", ""));
    }
    List<FileSection> sections = member.workbook() ? listSheets(file) : listOtherSections(file);
    return sections.isEmpty()
        ? createUnloadable(file, new NoRowsException(EMPTY, "is empty", ""))
        : sections;
  }

  private static List<FileSection> createUnloadable(InputFile file, NoRowsException reason) {
    return List.of(FileSection.ofNoRows(file, reason));
  }

  private List<FileSection> listOtherSections(InputFile file) throws IOException {
    byte[] magic = file.content().readHead(4);
    if (Content.startsWith(magic, 'P', 'A', 'R', '1')) {
      Path path = tempFiles.getOrCreateLocalPath(file);
      return List.of(new FileSection(file, () -> new ParquetRecords(path)));
    }
    if (Content.startsWith(magic, 'P', 'K', 3, 4)
        || Content.startsWith(magic, 0xD0, 0xCF, 0x11, 0xE0)) {
      return createUnloadable(
          file,
          new NoRowsException(
              UNRECOGNIZED,
              "is a document, or a workbook that is encrypted or is not in the .xlsx format",
              "Load the original export, or save it as .xlsx without a password."));
    }
    TextSource text = new TextSource(file.content(), options.encoding());
    if (text.isBlank()) {
      return List.of();
    }
    if (!SingerStream.isSingerOutput(text)) {
      return List.of(new FileSection(file, () -> openText(file, text)));
    }
    List<SingerStream> streams = SingerStream.listAll(text);
    return streams.stream()
        .map(stream ->
            new FileSection(
                nameSection(file, stream.getName(), streams.size()),
                () -> new SingerRecords(text, stream, context.hasExplicitZone())))
        .toList();
  }

  private Records openText(InputFile file, TextSource text) throws IOException {
    if (text.startsWithNuls()) {
      throw new NoRowsException(
              UNRECOGNIZED,
              "is not text in the expected encoding",
              "If it is UTF-16 with no byte-order mark, pass --encoding UTF-16LE. Of archives, only"
                  + " zip and gzip are read.")
          .withOption(Option.ENCODING, List.of());
    }
    if (text.isXml()) {
      throw new NoRowsException(
          UNRECOGNIZED, "is XML or HTML", "Set the extract's format to CSV, and export it again.");
    }
    if (text.isJsonArray()) {
      throw new NoRowsException(
          UNRECOGNIZED, "is one JSON array", "Write one object per line, as jq -c '.[]' does.");
    }
    if (text.isJsonLines()) {
      return new JsonLinesRecords(text);
    }
    if (!options.columns().isEmpty()) {
      return DelimitedRecords.openWithColumnNames(text, !options.plainQuotes(), options.columns());
    }
    return DelimitedRecords.openWithHeader(
            text, !options.plainQuotes(), context.tableResolver()::scoreHeader)
        .orElseThrow(() -> createNoHeaderException(file, text.getFirstLine()));
  }

  private List<FileSection> listSheets(InputFile file) throws IOException {
    Path path = tempFiles.getOrCreateLocalPath(file);
    List<Workbook.SheetInfo> sheets;
    try (Workbook workbook = new Workbook(path)) {
      sheets = workbook.listSheets();
    }
    List<FileSection> sections = new ArrayList<>();
    for (Workbook.SheetInfo sheet : sheets) {
      InputFile sheetFile = nameSection(file, sheet.name(), sheets.size());
      sections.add(
          sheet.hidden()
              ? FileSection.ofNoRows(
                  sheetFile, new NoRowsException(UNRECOGNIZED, "is a hidden sheet", "Unhide it."))
              : new FileSection(sheetFile, () -> openSheet(sheetFile, path, sheet)));
    }
    return sections;
  }

  private Records openSheet(InputFile file, Path path, Workbook.SheetInfo sheet)
      throws IOException {
    SheetRecords records = new Workbook(path).openSheet(sheet);
    try {
      if (!options.columns().isEmpty()) {
        records.startWithColumnNames(options.columns());
      } else if (!records.startAfterHeader(context.tableResolver()::scoreHeader)) {
        throw createNoHeaderException(file, records.getRawRecord());
      }
      return records;
    } catch (IOException | RuntimeException e) {
      records.close();
      throw e;
    }
  }

  /**
   * Names a sheet or a stream. Its own name identifies its table if it can; otherwise the file's
   * name does. One of several sections is skipped if it has nothing to load, as in an archive.
   */
  private InputFile nameSection(InputFile file, String sectionName, int sectionCount) {
    String name = RefusedFileException.abbreviate(sectionName).replaceAll("[/\\\\]", "_");
    InputFile section = file.withNameAndModifiedTime(file.name() + "/" + name, file.modified());
    if (context.tableResolver().hasGenericName(section)
        || FileNames.negatesEvents(file.getBaseName())) {
      section =
          sectionCount == 1
              ? file
              : file.withNameAndModifiedTime(file.name() + " [" + name + "]", file.modified());
    }
    return sectionCount == 1 ? section : section.asDiscovered();
  }

  private NoRowsException createNoHeaderException(InputFile file, String firstLine) {
    return new NoRowsException(
            UNRECOGNIZED,
            "has no header with a table's columns in its first 100 lines",
            "If it has no header, name its columns with --columns; if they have other names, pass"
                + " --map NAME=COLUMN; if it is garbled, pass --encoding. "
                + context.tableResolver().describeRequiredColumns(file),
            context.mayBeSecure(file)
                ? ""
                : "Its first line is: " + RefusedFileException.abbreviate(firstLine))
        .withOption(Option.COLUMNS, List.of());
  }
}
