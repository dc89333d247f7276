package dev.longview.service.ingest.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.Deferred;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.DataExtensionAddress;
import dev.longview.runtime.config.FileSource;
import dev.longview.service.Progress;
import dev.longview.source.file.InputDirectories;
import dev.longview.source.file.InputFile;
import dev.longview.source.file.ReadOptions;
import dev.longview.source.file.TempFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Resolves a {@link LoadRequest} to local files. Closing it deletes the copies of streams and
 * pipes.
 */
final class InputResolver implements AutoCloseable {
  private final HistoryRuntime runtime;
  private final Progress progress;

  /**
   * Outside the data directory, which must stay unlocked until a stream has ended: its writer may
   * be {@code longview sql}.
   */
  private final TempFiles tempFiles = new TempFiles(FileLoader.getTemporaryDirectory());

  InputResolver(HistoryRuntime runtime, Progress progress) {
    this.runtime = runtime;
    this.progress = progress;
  }

  FileRequest resolve(LoadRequest request) {
    FileSelection selection = request.files();
    String sourceName = selection.sourceName();
    if (sourceName == null) {
      return request.toFileRequest(listInputFiles(selection), ReadOptions.NONE);
    }
    FileSource source = getFileSource(sourceName);
    return request.toFileRequest(listSourceFiles(selection, source), source.options());
  }

  private FileSource getFileSource(String name) {
    Map<String, Deferred<FileSource>> sources = runtime.getRuntimeSettings().fileSources();
    Deferred<FileSource> source = sources.get(name);
    if (source == null) {
      Set<String> names = new TreeSet<>(sources.keySet());
      names.addAll(runtime.getRuntimeSettings().dataExtensionSources().keySet());
      throw new InvalidInputException(
          "There is no source %s. Under sources.files and sources.data_extensions, the configuration has %s."
              .formatted(name, names.isEmpty() ? "none" : String.join(", ", names)));
    }
    return source.get();
  }

  private List<InputFile> listSourceFiles(FileSelection selection, FileSource source) {
    String pattern = selection.pattern();
    if (selection.inputs().isEmpty()) {
      return listFiles(Path.of(""), pattern == null ? source.pattern() : pattern, source.root());
    }
    List<InputFile> files = new ArrayList<>();
    for (LoadInput input : selection.inputs()) {
      if (!(input instanceof LoadInput.LocalPath(Path path))) {
        throw new InvalidInputException(
            "--source takes only paths under its root. Load standard input without --source.");
      }
      files.addAll(listFiles(path, pattern, source.root()));
    }
    return files;
  }

  private List<InputFile> listInputFiles(FileSelection selection) {
    if (selection.inputs().isEmpty()) {
      throw new InvalidInputException(
          "Name a file or a directory, - for standard input, or a --source.");
    }
    List<InputFile> files = new ArrayList<>();
    for (LoadInput input : selection.inputs()) {
      switch (input) {
        case LoadInput.LocalPath(Path path) -> files.addAll(resolvePath(path, selection));
        case LoadInput.NamedStream(String name, InputStream content) ->
            files.add(tempFiles.copyToFile(name, content));
        case LoadInput.DataExtension(DataExtensionAddress address) ->
            files.add(
                DataExtensionStream.copyToFile(
                    runtime.getRuntimeSettings(), address, tempFiles, progress));
        case LoadInput.Upload(String name, Path savedFile) ->
            files.add(InputFile.of(savedFile).withNameAndModifiedTime(name, Instant.now()));
      }
    }
    return files;
  }

  private List<InputFile> resolvePath(Path requestedPath, FileSelection selection) {
    Path path = selection.workingDirectory().resolve(requestedPath).toAbsolutePath();
    boolean isPipe =
        Files.isReadable(path) && !Files.isRegularFile(path) && !Files.isDirectory(path);
    if (!isPipe) {
      return listFiles(path, selection.pattern(), null);
    }
    try (InputStream pipe = Files.newInputStream(path)) {
      return List.of(tempFiles.copyToFile(requestedPath.toString(), pipe));
    } catch (IOException e) {
      throw new InvalidInputException("Can't read " + path + ": " + e.getMessage(), e);
    }
  }

  /** Lists the input files, excluding the data directory, which may be inside {@code path}. */
  private List<InputFile> listFiles(Path path, @Nullable String pattern, @Nullable Path root) {
    Path dataRoot = runtime.getDataDirectory().getRoot();
    return InputDirectories.list(path, pattern, root).stream()
        .filter(file -> !Path.of(file.name()).toAbsolutePath().normalize().startsWith(dataRoot))
        .toList();
  }

  @Override
  public void close() {
    tempFiles.close();
  }
}
