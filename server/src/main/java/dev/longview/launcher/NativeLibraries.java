package dev.longview.launcher;

import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.duckdb.DuckDBDriver;
import org.rocksdb.RocksDB;
import org.rocksdb.util.Environment;

/**
 * Extracts this platform's DuckDB and RocksDB native libraries into a directory. Otherwise they are
 * extracted from their jars at every start, and remain in the temporary directory after every
 * crash.
 */
public final class NativeLibraries {
  private static final String DUCKDB_LIBRARY_PREFIX = "libduckdb_java.so_";

  private NativeLibraries() {}

  public static void main(String[] arguments) throws IOException, URISyntaxException {
    Path directory = Path.of(arguments[0]);
    String operatingSystem = Environment.isMac() ? "macos" : "linux";
    String architecture = Environment.isAarch64() ? "arm64" : "amd64";
    try (ZipFile duckdb = openJarContaining(DuckDBDriver.class);
        ZipFile rocksdb = openJarContaining(RocksDB.class)) {
      extractEntry(rocksdb, Environment.getJniLibraryFileName("rocksdb"), directory);
      extractEntry(duckdb, DUCKDB_LIBRARY_PREFIX + operatingSystem + "_" + architecture, directory);
      copyClasses(duckdb, directory.resolve("duckdb.jar"));
    }
  }

  private static ZipFile openJarContaining(Class<?> containedClass)
      throws IOException, URISyntaxException {
    return new ZipFile(
        Path.of(containedClass.getProtectionDomain().getCodeSource().getLocation().toURI())
            .toFile());
  }

  private static void extractEntry(ZipFile jar, String name, Path directory) throws IOException {
    try (InputStream library = jar.getInputStream(jar.getEntry(name))) {
      Files.copy(library, directory.resolve(name));
    }
  }

  /**
   * DuckDB loads the native library from its jar's directory only if the jar itself contains none.
   */
  private static void copyClasses(ZipFile jar, Path target) throws IOException {
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(target))) {
      for (ZipEntry entry : Collections.list(jar.entries())) {
        if (!entry.getName().startsWith(DUCKDB_LIBRARY_PREFIX)) {
          out.putNextEntry(new ZipEntry(entry.getName()));
          try (InputStream content = jar.getInputStream(entry)) {
            content.transferTo(out);
          }
        }
      }
    }
  }
}
