<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.longview</groupId>
    <artifactId>longview</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>longview-benchmarks</artifactId>
  <description>Workloads, peers, and the program that runs them beside Longview.</description>

  <dependencies>
    <dependency>
      <groupId>dev.longview</groupId>
      <artifactId>longview-server</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <!-- The fake Marketing Cloud. -->
      <groupId>dev.longview</groupId>
      <artifactId>longview-connectors</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <!-- The generated histories of the coverage suite. -->
      <groupId>dev.longview</groupId>
      <artifactId>longview-engine</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
