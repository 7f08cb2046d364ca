package lab

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// ConnectorRepository fetches Connectors with mvn, along with what they depend
// on, and returns a folder laid out as a Maven repository.
func ConnectorRepository(t testing.TB) string {
	t.Helper()
	coordinates := slices.Concat(Connectors, []string{
		// Ivy picks these versions, and Maven others.
		"at.yawk.lz4:lz4-java:1.11.0", "org.xerial.snappy:snappy-java:1.1.10.8",
		"org.slf4j:slf4j-api:2.0.17", "org.slf4j:slf4j-api:2.0.7",
	})
	mvn := Need(t, "mvn", "install Apache Maven")
	name := fmt.Sprintf("maven-%.6x", sha256.Sum256([]byte(strings.Join(coordinates, ","))))
	return filepath.Join(Tool(t, name, func(dir string) error {
		// One project each, so that Maven settles no conflict between them.
		const project = "<project><modelVersion>4.0.0</modelVersion><groupId>lab</groupId><artifactId>%s</artifactId>" +
			"<version>1</version><packaging>pom</packaging>%s</project>"
		var modules strings.Builder
		for i, coordinate := range coordinates {
			module := fmt.Sprint("m", i)
			modules.WriteString("<module>" + module + "</module>")
			WriteFile(t, filepath.Join(dir, module, "pom.xml"), fmt.Sprintf(project, module, Dependencies(coordinate)))
		}
		pom := WriteFile(t, filepath.Join(dir, "pom.xml"), fmt.Sprintf(project, "all", "<modules>"+modules.String()+"</modules>"))
		return Exec(mvn, "-B", "-q", "-f", pom, "-Dmaven.repo.local="+filepath.Join(dir, "repository"),
			"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:resolve")
	}), "repository")
}

// Identity writes group:artifact:version, or group:artifact, as POM elements.
func Identity(coordinate string) string {
	var xml strings.Builder
	for i, part := range strings.SplitN(coordinate, ":", 3) {
		tag := []string{"groupId", "artifactId", "version"}[i]
		fmt.Fprintf(&xml, "<%s>%s</%s>", tag, part, tag)
	}
	return xml.String()
}

// Dependencies writes a POM's list of dependencies. Each is a coordinate and
// then, after spaces, any number of element=text and -group:artifact, which
// is an exclusion.
func Dependencies(dependencies ...string) string {
	var xml strings.Builder
	for _, dependency := range dependencies {
		words := strings.Fields(dependency)
		xml.WriteString("<dependency>" + Identity(words[0]))
		exclusions := ""
		for _, word := range words[1:] {
			if tag, text, ok := strings.Cut(word, "="); ok {
				fmt.Fprintf(&xml, "<%s>%s</%s>", tag, text, tag)
			} else {
				exclusions += "<exclusion>" + Identity(word[1:]) + "</exclusion>"
			}
		}
		xml.WriteString("<exclusions>" + exclusions + "</exclusions></dependency>\n")
	}
	return "<dependencies>\n" + xml.String() + "</dependencies>"
}

// A Repository is a folder of made-up Maven artifacts.
type Repository struct {
	Dir string
	t   testing.TB
}

// NewRepository returns an empty repository in dir.
func NewRepository(t testing.TB, dir string) *Repository { return &Repository{Dir: dir, t: t} }

// Add publishes a jar and a POM with the given elements.
func (r *Repository) Add(coordinate string, elements ...string) {
	r.POM(coordinate, elements...)
	r.Jar(coordinate, "")
}

// POM publishes a POM alone.
func (r *Repository) POM(coordinate string, elements ...string) {
	r.File(coordinate, ".pom", "<project>"+Identity(coordinate)+strings.Join(elements, "\n")+"</project>\n")
}

// Jar publishes a jar, an empty zip file, and returns its content.
func (r *Repository) Jar(coordinate, classifier string) string {
	if classifier != "" {
		classifier = "-" + classifier
	}
	comment := coordinate + classifier
	zip := "PK\x05\x06" + strings.Repeat("\x00", 16) + string([]byte{byte(len(comment)), 0}) + comment
	r.File(coordinate, classifier+".jar", zip)
	return zip
}

// File publishes a file and its checksum, and lists the version.
func (r *Repository) File(coordinate, suffix, content string) {
	path := r.Path(coordinate, suffix)
	WriteFile(r.t, path, content)
	WriteFile(r.t, path+".sha1", fmt.Sprintf("%x", sha1.Sum([]byte(content))))

	module := filepath.Dir(filepath.Dir(path))
	entries, err := os.ReadDir(module)
	if err != nil {
		r.t.Fatal(err)
	}
	versions := ""
	for _, entry := range entries {
		if entry.IsDir() {
			versions += "<version>" + entry.Name() + "</version>"
		}
	}
	WriteFile(r.t, filepath.Join(module, "maven-metadata.xml"),
		"<metadata><versioning><versions>"+versions+"</versions></versioning></metadata>")
}

// Path is where the repository keeps a file, such as the ".pom" of a coordinate.
func (r *Repository) Path(coordinate, suffix string) string {
	parts := strings.Split(coordinate, ":")
	return filepath.Join(r.Dir, strings.ReplaceAll(parts[0], ".", "/"), parts[1], parts[2], parts[1]+"-"+parts[2]+suffix)
}

// A RepositoryServer serves a folder on loopback and counts requests.
type RepositoryServer struct {
	*httptest.Server
	Requests atomic.Int64
}

// ServeRepository serves dir. If intercept is not nil it sees each request
// first, and returns true if it has answered.
func ServeRepository(t testing.TB, dir string, intercept func(http.ResponseWriter, *http.Request) bool) *RepositoryServer {
	server := &RepositoryServer{}
	files := http.FileServer(http.Dir(dir))
	server.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server.Requests.Add(1)
		if intercept == nil || !intercept(w, r) {
			files.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// Connectors are widely used packages.
var Connectors = []string{
	KafkaConnector,
	"org.apache.spark:spark-sql-kafka-0-10_2.12:3.5.10",
	"org.apache.spark:spark-avro_2.13:4.3.0",
	"org.apache.hadoop:hadoop-aws:3.3.4",
	"org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.0",
	"io.delta:delta-spark_2.12:3.3.2",
	"io.graphframes:graphframes-spark3_2.12:0.10.0",
}

// KafkaConnector is the one of Connectors that benchmarks resolve.
const KafkaConnector = "org.apache.spark:spark-sql-kafka-0-10_2.13:4.3.0"
