<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.longview</groupId>
    <artifactId>longview</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>longview-interop</artifactId>
  <packaging>pom</packaging>
  <description>Other people's programs, which the integration tests check Longview against. Never shipped.</description>

  <profiles>
    <!-- Also tests against Apicurio Registry, a download of 160 MB. -->
    <profile>
      <id>apicurio</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>unpack</goal>
                </goals>
                <configuration>
                  <artifactItems>
                    <artifactItem>
                      <groupId>io.apicurio</groupId>
                      <artifactId>apicurio-registry-app</artifactId>
                      <version>3.3.3</version>
                      <classifier>all</classifier>
                      <type>tar.gz</type>
                    </artifactItem>
                  </artifactItems>
                  <outputDirectory>${project.build.directory}/apicurio</outputDirectory>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- Also reads the Iceberg tables with Spark, which needs pyspark: see CONTRIBUTING.md. -->
    <profile>
      <id>spark</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <id>spark</id>
                <phase>package</phase>
                <goals>
                  <goal>copy</goal>
                </goals>
                <configuration>
                  <artifactItems>
                    <artifactItem>
                      <groupId>org.apache.iceberg</groupId>
                      <artifactId>iceberg-spark-runtime-4.1_2.13</artifactId>
                      <version>${iceberg.version}</version>
                    </artifactItem>
                    <artifactItem>
                      <groupId>org.xerial</groupId>
                      <artifactId>sqlite-jdbc</artifactId>
                      <version>${sqlite.version}</version>
                    </artifactItem>
                  </artifactItems>
                  <outputDirectory>${project.build.directory}/spark</outputDirectory>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
