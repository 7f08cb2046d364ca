<!-- The jars of Livy's server. Later releases are not in Maven's central repository. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>firesteel</groupId>
  <artifactId>livy</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.livy</groupId>
      <artifactId>livy-server</artifactId>
      <version>0.7.1-incubating</version>
    </dependency>
  </dependencies>
</project>
