# The image runs the Longview service or, with the command `connect`, its Kafka Connect worker.

FROM maven:3.10-eclipse-temurin-25 AS build
WORKDIR /src
COPY . .
RUN mvn -B -q -Dmaven.test.skip=true -Darchive.skip=true package

FROM eclipse-temurin:25-jre
RUN apt-get update \
 && apt-get install --yes --no-install-recommends curl tini \
 && rm -r /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home longview \
 && install -d -o longview -m 700 /var/lib/longview \
 && ln -s /opt/longview/bin/longview /usr/local/bin/longview
COPY --from=build /src/server/target/installed/longview /opt/longview
# The first command builds the startup cache, so that the image contains it.
RUN longview --help >/dev/null
USER longview
# --config and --data default to longview.yaml and longview-data in the working directory.
WORKDIR /var/lib/longview
VOLUME /var/lib/longview
EXPOSE 8080
# On an OutOfMemoryError the JVM sends itself SIGKILL, which PID 1 would ignore, so tini is PID 1.
ENTRYPOINT ["tini", "--", "longview"]
CMD ["run", "--bind", "0.0.0.0"]
