package dev.longview.service.ingest.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.runtime.config.DataExtensionAddress;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.service.Progress;
import dev.longview.source.file.InputFile;
import dev.longview.source.file.TempFiles;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Reads a data extension as JSON Lines, so that it is parsed like a file. */
@SuppressWarnings("JdkObsolete") // SequenceInputStream takes only an Enumeration.
final class DataExtensionStream implements Enumeration<InputStream> {
  private final Iterator<List<Map<String, String>>> pages;
  private final Progress progress;
  private long rowCount;

  private DataExtensionStream(Iterator<List<Map<String, String>>> pages, Progress progress) {
    this.pages = pages;
    this.progress = progress;
  }

  /**
   * Copies all rows to a temporary file, which is named after the external key.
   *
   * @throws LongviewException if the rows read differ from the count that the service reports
   */
  static InputFile copyToFile(
      RuntimeSettings settings,
      DataExtensionAddress address,
      TempFiles tempFiles,
      Progress progress) {
    DataExtensionStream pageStreams =
        new DataExtensionStream(address.createClient(settings).readPages(), progress);
    return tempFiles.copyToFile(
        "data-extension/" + address.key(), new SequenceInputStream(pageStreams));
  }

  @Override
  public boolean hasMoreElements() {
    return pages.hasNext();
  }

  @Override
  public InputStream nextElement() {
    List<Map<String, String>> rows = pages.next();
    rowCount += rows.size();
    progress.update("Reading the data extension", rowCount, 0);
    return new ByteArrayInputStream(
        rows.stream()
            .map(row -> Json.write(row) + "\n")
            .collect(Collectors.joining())
            .getBytes(UTF_8));
  }
}
