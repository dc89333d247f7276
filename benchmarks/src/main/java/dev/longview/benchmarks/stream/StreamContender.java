package dev.longview.benchmarks.stream;

import static java.util.Objects.requireNonNull;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.workload.Workload;
import dev.longview.embedded.Ports;
import java.io.IOException;
import java.util.List;
import java.util.Locale;

/** The systems that are compared on deduplicating input topics into history topics. */
public enum StreamContender {
  LONGVIEW(InputProducer.InputFormat.FRAMED),
  STREAMS(InputProducer.InputFormat.FRAMED),
  FLINK(InputProducer.InputFormat.BARE),
  /** For reference: the complete {@code longview run}, including the read model indexer. */
  SERVICE(InputProducer.InputFormat.FRAMED),
  /**
   * For reference: the Kafka Streams baseline without repartitioning, which relies on the
   * producer's partitioning.
   */
  PREKEYED(InputProducer.InputFormat.PRE_KEYED),
  /**
   * For reference: a stateless Kafka Streams copy. Its input is keyed because a compacted topic
   * requires keys.
   */
  COPY(InputProducer.InputFormat.PRE_KEYED);

  private final InputProducer.InputFormat inputFormat;

  StreamContender(InputProducer.InputFormat inputFormat) {
    this.inputFormat = inputFormat;
  }

  public String getLabel() {
    return name().toLowerCase(Locale.ROOT);
  }

  InputProducer.InputFormat getInputFormat() {
    return inputFormat;
  }

  ChildProcess start(BenchmarkContext context, BenchmarkEnvironment environment, Workload workload)
      throws IOException {
    int threadCount = context.getOptions().getPeerThreadCount();
    return switch (this) {
      case LONGVIEW -> StandaloneTopology.start(context, environment, "");
      case SERVICE ->
          context.startLongview(
              requireNonNull(environment.writeConfiguration("").getParent()),
              true,
              "--data",
              environment.getDataDirectory().toString(),
              "run",
              "--port",
              Integer.toString(Ports.findFree()));
      case FLINK -> FlinkJob.start(context, environment, threadCount);
      case STREAMS, PREKEYED, COPY ->
          context.startJvm(
              StreamsBaseline.class,
              List.of(
                  name(),
                  workload.name(),
                  environment.getBootstrapServers(),
                  environment.getStateDirectory().toString(),
                  Integer.toString(threadCount)));
    };
  }
}
