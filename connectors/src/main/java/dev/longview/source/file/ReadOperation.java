package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.parse.DateOrder;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.RowSink;
import dev.longview.schema.table.TableDefinition;
import dev.longview.source.file.ArchiveReader.Member;
import dev.longview.source.file.format.Records;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One read of one file, including all of its archive members and their sections. */
final class ReadOperation {
  private static final RowSink DISCARDING_SINK =
      new RowSink() {
        @Override
        public void accept(Row row) {}

        @Override
        public void reject(Rejection rejection) {}
      };

  private final InputFile rootFile;
  private final List<Member> members;
  private final ReadContext context;
  private final FormatDetector formatDetector;
  private final boolean trustsMarketingCloudFormat;
  private final List<FileReport.Part> parts = new ArrayList<>();
  private final List<FileReport.SkippedFile> skippedFiles = new ArrayList<>();

  /**
   * The files of one Tracking Extract are written together, so an unambiguous date in one
   * determines the date order of all.
   */
  private final DateOrderDetector extractDateOrderDetector;

  private boolean anyRecognized;
  private @Nullable RefusedFileException unrecognizedRefusal;

  ReadOperation(
      InputFile rootFile,
      List<Member> members,
      ReadContext context,
      TempFiles tempFiles,
      boolean trustsMarketingCloudFormat) {
    this.rootFile = rootFile;
    this.context = context;
    this.trustsMarketingCloudFormat = trustsMarketingCloudFormat;
    this.members = members.size() == 1 ? List.of(resolveSingleMember(members.getFirst())) : members;
    formatDetector = new FormatDetector(context, tempFiles);
    extractDateOrderDetector = createDateOrderDetector(rootFile, this::scanExtractForDateOrder);
  }

  /**
   * Treats the only member of an archive as the archive itself: it inherits the {@code discovered}
   * flag, and also the name if its own is generic, such as data.csv.
   */
  private Member resolveSingleMember(Member member) {
    InputFile file = member.file();
    String name = context.tableResolver().hasGenericName(file) ? rootFile.name() : file.name();
    return new Member(
        new InputFile(
            name, file.size(), file.modified(), file.content(), file.path(), rootFile.discovered()),
        member.position(),
        member.workbook());
  }

  FileReport run(RowSink sink, DoubleConsumer progress) {
    double totalBytes = Math.max(1, members.stream().mapToLong(m -> m.file().size()).sum());
    long completedBytes = 0;
    for (Member member : members) {
      long bytesBefore = completedBytes;
      Runnable progressCallback =
          () -> progress.accept((bytesBefore + member.position().get()) / totalBytes);
      for (FileSection section : listSections(member)) {
        try {
          FileReport report = readSection(section, sink, progressCallback);
          parts.addAll(report.parts());
          skippedFiles.addAll(report.ignored());
          anyRecognized = true;
        } catch (NoRowsException e) {
          skipOrReject(section.file(), e);
        }
      }
      completedBytes += member.file().size();
    }
    if (!anyRecognized && unrecognizedRefusal != null && !rootFile.discovered()) {
      throw unrecognizedRefusal;
    }
    return new FileReport(parts, skippedFiles);
  }

  private List<FileSection> listSections(Member member) {
    try {
      return formatDetector.listSections(member);
    } catch (IOException e) {
      throw RowFileReader.translateException(member.file(), e);
    }
  }

  private FileReport readSection(FileSection section, RowSink sink, Runnable progress) {
    InputFile file = section.file();
    try (Records records = section.opener().open()) {
      RecordRouter router = new RecordRouter(file, records, context);
      if (router.routesByEventType()
          && file.discovered()
          && (context.tableResolver().getExplicitTable() != null
              || router.getHeader().isTrackingExtract()
              || !router.getHeader().hasEventColumns())) {
        checkContainsRequestedEvents(section, router);
      }
      DateOrderDetector dateOrderDetector =
          router.getHeader().isTrackingExtract()
              ? extractDateOrderDetector
              : createDateOrderDetector(file, () -> scanForDateOrder(section, false));
      return new FileParser(section, records, router, context, dateOrderDetector, sink)
          .run(progress);
    } catch (IOException e) {
      throw RowFileReader.translateException(file, e);
    }
  }

  /**
   * A Tracking Extract's conversion and survey files have the same columns as event files, so their
   * EventType values must be checked.
   */
  private void checkContainsRequestedEvents(FileSection section, RecordRouter router)
      throws IOException {
    boolean empty = true;
    try (Records records = section.opener().open()) {
      while (records.next()) {
        if (records.getCells().getParseError() != null
            || router.matchesRequestedTable(records.getCells())) {
          return;
        }
        empty = false;
      }
    }
    TableDefinition explicitTable = context.tableResolver().getExplicitTable();
    if (!empty
        || (explicitTable != null
            && !context
                .tableResolver()
                .findTablesInFileName(section.file())
                .contains(explicitTable))) {
      throw new NoRowsException(
          NoRowsException.Category.UNRELATED,
          explicitTable == null
              ? "holds events that no table stores"
              : "holds no " + explicitTable.name(),
          "");
    }
  }

  private void skipOrReject(InputFile file, NoRowsException e) {
    boolean skippable =
        switch (e.getCategory()) {
          case EMPTY -> true;
          case UNRELATED -> file.discovered();
          case UNRECOGNIZED -> file.discovered() && !isLikelyDataFile(file);
        };
    if (!skippable) {
      throw e.toRefusal(file.name());
    }
    if (e.getCategory() != NoRowsException.Category.UNRECOGNIZED) {
      anyRecognized = true;
    } else if (unrecognizedRefusal == null) {
      unrecognizedRefusal = e.toRefusal(rootFile.name() + " holds nothing to load: " + file.name());
    }
    skippedFiles.add(new FileReport.SkippedFile(file.name(), String.valueOf(e.getMessage()), null));
  }

  private boolean isLikelyDataFile(InputFile file) {
    String baseName = file.getBaseName();
    if (context.tableResolver().findTablesInFileName(file).isEmpty()) {
      return FileNames.hasDataExtension(baseName)
          && context.tableResolver().getExplicitTable() != null;
    }
    return FileNames.hasDataExtension(baseName)
        || baseName.toLowerCase(Locale.ROOT).endsWith(".xml");
  }

  private DateOrderDetector createDateOrderDetector(
      InputFile file, Supplier<@Nullable DateOrder> lookAhead) {
    return new DateOrderDetector(
        file.name(), context.options().dateOrder(), trustsMarketingCloudFormat, lookAhead);
  }

  private @Nullable DateOrder scanExtractForDateOrder() {
    for (Member member : members) {
      for (FileSection section : listSections(member)) {
        DateOrder order = scanForDateOrder(section, true);
        if (order != null) {
          return order;
        }
      }
    }
    return null;
  }

  private @Nullable DateOrder scanForDateOrder(FileSection section, boolean trackingExtract) {
    InputFile file = section.file();
    try (Records records = section.opener().open()) {
      RecordRouter router = new RecordRouter(file, records, context);
      if (router.getHeader().isTrackingExtract() == trackingExtract) {
        DateOrderDetector detector = DateOrderDetector.createForLookAhead(file.name());
        new FileParser(section, records, router, context, detector, DISCARDING_SINK).run(() -> {});
      }
    } catch (DateOrderDetector.OrderFoundException found) {
      return found.order;
    } catch (NoRowsException | InvalidInputException e) {
      // Ignored here: the main pass over the file reports it.
    } catch (IOException e) {
      throw RowFileReader.translateException(file, e);
    }
    return null;
  }
}
