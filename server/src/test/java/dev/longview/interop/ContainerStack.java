package dev.longview.interop;

import java.net.URI;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.kafka.KafkaContainer;
import org.testcontainers.postgresql.PostgreSQLContainer;

/** Kafka, Confluent's Schema Registry and PostgreSQL, from the images of docker-compose.yml. */
final class ContainerStack implements Stack {
  private static final int REGISTRY_PORT = 8081;
  private static final String KAFKA_INTERNAL_ADDRESS = "kafka:19092";

  private final Network network = Network.newNetwork();
  private final KafkaContainer kafka =
      new KafkaContainer("apache/kafka:4.2.2")
          .withNetwork(network)
          .withListener(KAFKA_INTERNAL_ADDRESS);
  private final GenericContainer<?> registry =
      new GenericContainer<>("confluentinc/cp-schema-registry:8.0.0")
          .withNetwork(network)
          .withExposedPorts(REGISTRY_PORT)
          .withEnv("SCHEMA_REGISTRY_HOST_NAME", "localhost")
          .withEnv("SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS", KAFKA_INTERNAL_ADDRESS)
          .waitingFor(Wait.forHttp("/subjects").withStartupTimeout(TestEnvironment.TIMEOUT));
  private final PostgreSQLContainer postgres =
      new PostgreSQLContainer("postgres:17")
          .withCommand("postgres", "-c", "timezone=" + Postgres.SERVER_ZONE);

  ContainerStack() {
    kafka.start();
    registry.start();
  }

  @Override
  public String getBootstrapServers() {
    return kafka.getBootstrapServers();
  }

  @Override
  public URI getRegistryUrl() {
    return URI.create("http://" + registry.getHost() + ":" + registry.getMappedPort(REGISTRY_PORT));
  }

  @Override
  public Postgres getPostgres() {
    postgres.start();
    return new Postgres(postgres.getJdbcUrl(), postgres.getUsername(), postgres.getPassword());
  }

  @Override
  public void close() {
    postgres.stop();
    registry.stop();
    kafka.stop();
    network.close();
  }
}
