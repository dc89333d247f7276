package dev.longview.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.util.Map;
import java.util.logging.LogManager;
import org.apache.kafka.connect.cli.ConnectStandalone;

/**
 * Runs a Kafka Connect worker. Reads its settings from standard input as one line of JSON, prints
 * its URL once it is listening, and exits at end of input. Passwords are therefore never written to
 * a file, and the worker exits if its parent process is killed.
 */
public final class Worker {
  private Worker() {}

  public static void main(String[] arguments) throws IOException {
    // Suppress the startup messages that Jersey and Hibernate write through java.util.logging.
    LogManager.getLogManager().reset();
    System.setProperty("org.jboss.logging.provider", "slf4j");

    BufferedReader parentInput = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Map<String, String> settings =
        new ObjectMapper().readValue(parentInput.readLine(), new TypeReference<>() {});
    try {
      new ConnectStandalone().startConnect(settings);
    } catch (RuntimeException e) {
      System.out.println(getRootCause(e));
      System.exit(1);
    }
    System.out.println(settings.get("listeners"));
    parentInput.transferTo(Writer.nullWriter());
    // Connect's own shutdown hook stops the tasks and commits their offsets.
    System.exit(0);
  }

  private static Throwable getRootCause(Throwable failure) {
    return failure.getCause() == null ? failure : getRootCause(failure.getCause());
  }
}
