# Runs Longview in cluster mode on one machine, with a PostgreSQL sink. See docs/deployment.md.
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose up --build --wait
name: longview

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]

x-healthcheck-timing: &healthcheck-timing
  interval: 15s
  timeout: 15s
  retries: 4
  start_period: 2m

x-password: &password ${POSTGRES_PASSWORD:?set it to a new password in .env}

services:
  kafka:
    <<: *service
    # In 4.3.0 to 4.4.0, a crash of a single broker can leave a transaction open (KAFKA-20734).
    image: apache/kafka:4.2.2
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: STACK://:19092,CONTROLLER://localhost:19093
      KAFKA_ADVERTISED_LISTENERS: STACK://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: STACK:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:19093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # There is no replica, so every write is synced to disk.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
      # Keeps the consumer offsets of Longview and the sinks for a year; the default is a week.
      KAFKA_OFFSETS_RETENTION_MINUTES: 525600
    networks: [backend]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *healthcheck-timing
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]

  registry:
    <<: *service
    image: confluentinc/cp-schema-registry:8.0.0
    depends_on:
      kafka: {condition: service_healthy}
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: kafka:19092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1
    networks: [backend]
    healthcheck:
      <<: *healthcheck-timing
      # The registry opens its port after it has loaded its schemas.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/8081"]

  longview:
    <<: *service
    build: .
    command: [run, --bind, 0.0.0.0, --watch, /incoming]
    depends_on:
      registry: {condition: service_healthy}
    networks: [default, backend]
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - longview:/var/lib/longview
      - ./docker/longview.yaml:/var/lib/longview/longview.yaml:ro
      - ./docker/incoming:/incoming:ro
    stop_grace_period: 2m
    healthcheck:
      <<: *healthcheck-timing
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/health/ready"]
      # Allows time to restore a large state from Kafka.
      start_period: 30m

  postgres:
    <<: *service
    image: postgres:17
    environment:
      POSTGRES_USER: longview
      POSTGRES_DB: warehouse
      POSTGRES_PASSWORD: *password
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *healthcheck-timing
      # Uses TCP, because the temporary server that initializes the database has no TCP listener.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=longview, --dbname=warehouse]

  # Registers a sink for every table. Its API requires a login, and listens only on the
  # container's loopback interface.
  connect:
    <<: *service
    build: .
    command: [connect, --database, "jdbc:postgresql://postgres/warehouse"]
    depends_on:
      longview: {condition: service_healthy}
      postgres: {condition: service_healthy}
    environment:
      LONGVIEW_SINK_PASSWORD: *password
    networks: [default, backend]
    volumes: ["./docker/longview.yaml:/var/lib/longview/longview.yaml:ro"]
    stop_grace_period: 30s
    healthcheck:
      <<: *healthcheck-timing
      test: >-
        status=$$(curl --fail --silent --netrc-file /var/lib/longview/longview-data/connect-8083.netrc
        'http://127.0.0.1:8083/connectors?expand=status') &&
        echo "$$status" | grep -q RUNNING && ! echo "$$status" | grep -q FAILED

networks:
  default:
  # Kafka and the registry have no authentication, so only containers on this network may reach
  # them. On an ordinary bridge network, any user of the host could connect, even with no published
  # port. The gateway mode `isolated` requires Docker Engine 28.
  backend:
    internal: true
    enable_ipv6: false
    driver_opts:
      com.docker.network.bridge.gateway_mode_ipv4: isolated

volumes:
  kafka:
  longview:
  postgres:
