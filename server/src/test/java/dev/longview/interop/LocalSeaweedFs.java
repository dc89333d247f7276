package dev.longview.interop;

import dev.longview.embedded.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;

/** A temporary SeaweedFS server on loopback, with its S3 API and its Iceberg REST catalog. */
final class LocalSeaweedFs implements AutoCloseable {
  static final String BUCKET = "lake";

  /** The table bucket that the REST catalog uses by default. */
  static final String TABLE_BUCKET = "warehouse";

  static final String ACCESS_KEY = "test";
  static final String SECRET_KEY = UUID.randomUUID().toString();

  private final String program =
      TestEnvironment.findProgram("weed", List.of(IcebergReader.PROGRAM_DIRECTORY)).toString();
  private final Map<String, Integer> ports = new HashMap<>();
  private final TestProcess server;

  LocalSeaweedFs(Path directory) throws IOException {
    Files.createDirectories(directory);
    Files.writeString(
        directory.resolve("s3.json"),
        """
        {"identities": [{"name": "admin", "actions": ["Admin", "Read", "List", "Write"],
          "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}
        """
            .formatted(ACCESS_KEY, SECRET_KEY));
    List<String> command =
        new ArrayList<>(
            List.of(
                program,
                "-logtostderr",
                "server",
                "-dir=" + directory,
                "-ip=" + Ports.HOST,
                "-ip.bind=" + Ports.HOST,
                "-master.telemetry=false",
                "-master.peers=none",
                "-master.volumeSizeLimitMB=64",
                "-volume.max=64",
                "-volume.preStopSeconds=0",
                "-s3",
                "-s3.config=s3.json"));
    for (String component : List.of("master", "volume", "filer", "s3")) {
      command.add(assignPort(component + ".port"));
      command.add(assignPort(component + ".port.grpc"));
    }
    command.add(assignPort("s3.port.iceberg"));
    server = new TestProcess(directory, Map.of(), command);
    server.awaitReady(() -> {
      new Socket(InetAddress.getLoopbackAddress(), ports.get("s3.port.iceberg")).close();
      TestProcess.runWithInput(
          directory,
          List.of(
              "s3.bucket.create -name " + BUCKET,
              "s3tables.bucket -create -account admin -name " + TABLE_BUCKET),
          program,
          "shell",
          "-master=%s:%d.%d"
              .formatted(Ports.HOST, ports.get("master.port"), ports.get("master.port.grpc")));
      return true;
    });
  }

  String getS3Url() {
    return "http://" + Ports.HOST + ":" + ports.get("s3.port");
  }

  String getCatalogUrl() {
    return "http://" + Ports.HOST + ":" + ports.get("s3.port.iceberg");
  }

  private String assignPort(String option) {
    int port =
        IntStream.generate(Ports::findFree)
            .filter(free -> !ports.containsValue(free))
            .findFirst()
            .orElseThrow();
    ports.put(option, port);
    return "-" + option + "=" + port;
  }

  @Override
  public void close() {
    server.kill();
  }
}
