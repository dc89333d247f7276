<?xml version="1.0" encoding="UTF-8"?>
<!-- The converter as a directory for a worker's plugin.path, with only the libraries that it loads. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>plugin</id>
  <formats>
    <format>dir</format>
    <format>zip</format>
  </formats>
  <baseDirectory>longview-converter</baseDirectory>
  <dependencySets>
    <dependencySet>
      <outputFileNameMapping>${artifact.artifactId}.jar</outputFileNameMapping>
      <includes>
        <include>dev.longview:*</include>
        <include>dev.failsafe:failsafe</include>
        <include>org.apache.avro:avro</include>
        <include>com.fasterxml.jackson.core:*</include>
        <include>com.fasterxml.jackson.datatype:jackson-datatype-jsr310</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
