package dev.longview.embedded.broker;

import java.util.concurrent.CompletableFuture;
import kafka.server.BrokerServer;
import kafka.server.ControllerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.server.Server;
import kafka.server.SharedServer;
import kafka.server.StandardFaultHandlerFactory;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.KRaftMetadataCache;
import org.apache.kafka.metadata.properties.MetaPropertiesEnsemble;
import org.apache.kafka.raft.QuorumConfig;
import org.apache.kafka.server.ServerSocketFactory;
import org.slf4j.LoggerFactory;

/**
 * Kafka's controller and broker as one node. It replaces {@link KafkaRaftServer} only to install
 * the {@link LeaderAwaitingMetadataCache}.
 */
final class KraftNode {
  private final ControllerServer controller;
  private final BrokerServer broker;

  KraftNode(KafkaConfig config) {
    var logDirectoryMetadata =
        KafkaRaftServer.initializeLogDirs(
            config, LoggerFactory.getLogger(KafkaRaftServer.class), "");
    MetaPropertiesEnsemble metaProperties = logDirectoryMetadata._1();
    QuorumConfig quorum = config.quorumConfig();
    SharedServer sharedServer =
        new SharedServer(
            config,
            metaProperties,
            Time.SYSTEM,
            Server.initializeMetrics(config, Time.SYSTEM, metaProperties.clusterId().orElseThrow()),
            CompletableFuture.completedFuture(QuorumConfig.parseVoterConnections(quorum.voters())),
            QuorumConfig.parseBootstrapServers(quorum.bootstrapServers()),
            new StandardFaultHandlerFactory(),
            ServerSocketFactory.INSTANCE);
    controller =
        new ControllerServer(
            sharedServer, KafkaRaftServer.configSchema(), logDirectoryMetadata._2());
    broker =
        new BrokerServer(sharedServer) {
          @Override
          public String loggerName() {
            return BrokerServer.class.getName();
          }

          // Scala's name for the setter, which the broker calls at startup.
          @Override
          public void metadataCache_$eq(KRaftMetadataCache unused) {
            super.metadataCache_$eq(
                new LeaderAwaitingMetadataCache(
                    config.nodeId(), () -> raftManager().client().kraftVersion()));
          }
        };
  }

  void start() {
    controller.startup();
    broker.startup();
  }

  int getBoundPort(String listener) {
    return broker.boundPort(new ListenerName(listener));
  }

  void stop() {
    broker.shutdown();
    controller.shutdown();
    broker.awaitShutdown();
    controller.awaitShutdown();
  }
}
