package dev.longview.service.delivery.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsBulkOperations;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.LocationUtil;

/** The files under the location of one Iceberg table. */
record TableFiles(FileIO io, String location) {
  static final String VERSION_HINT_NAME = "version-hint.text";

  static TableFiles of(Table table) {
    return new TableFiles(table.io(), LocationUtil.stripTrailingSlash(table.location()));
  }

  /** Returns the last element of a location. It is unique, and has only one spelling. */
  static String getFileName(String fileLocation) {
    return fileLocation.substring(fileLocation.lastIndexOf('/') + 1);
  }

  String formatDataLocation(String fileName) {
    return location + "/data/" + fileName;
  }

  List<FileInfo> listDataFiles() {
    return listFiles(location + "/data/");
  }

  List<FileInfo> listMetadataFiles() {
    return listFiles(location + "/metadata/");
  }

  void deleteFiles(List<FileInfo> files) {
    List<String> locations = files.stream().map(FileInfo::location).toList();
    if (io instanceof SupportsBulkOperations bulkIo) {
      bulkIo.deleteFiles(locations);
    } else {
      locations.forEach(io::deleteFile);
    }
  }

  /** Names {@code metadataLocation} in the version hint, by which a reader needs no catalog. */
  void updateVersionHint(String metadataLocation) throws IOException {
    String hintLocation = location + "/metadata/" + VERSION_HINT_NAME;
    byte[] hint = getFileName(metadataLocation).replace(".metadata.json", "").getBytes(UTF_8);
    if (io.newInputFile(hintLocation).exists()) {
      try (InputStream input = io.newInputFile(hintLocation).newStream()) {
        if (Arrays.equals(input.readAllBytes(), hint)) {
          return;
        }
      }
    }
    try (OutputStream output = io.newOutputFile(hintLocation).createOrOverwrite()) {
      output.write(hint);
    }
  }

  private List<FileInfo> listFiles(String prefix) {
    List<FileInfo> files = new ArrayList<>();
    ((SupportsPrefixOperations) io).listPrefix(prefix).forEach(files::add);
    return files;
  }
}
