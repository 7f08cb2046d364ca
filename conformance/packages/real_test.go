package packages

import (
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

func TestRealPackages(t *testing.T) {
	server := lab.ServeRepository(t, lab.ConnectorRepository(t), nil)
	var queries []query
	for _, coordinate := range lab.Connectors {
		queries = append(queries, query{name: strings.SplitN(coordinate, ":", 2)[1], packages: coordinate, repositories: server.URL})
	}
	together := query{
		name:         "together",
		packages:     strings.Join([]string{lab.Connectors[5], lab.Connectors[1], lab.Connectors[6]}, ","),
		exclusions:   "org.slf4j:*,org.xerial.snappy:snappy-java",
		repositories: server.URL,
	}
	queries = append([]query{together}, queries...)
	// The releases ship one version of Ivy, so an older one gets a sample.
	for _, version := range lab.Ends() {
		sample := queries
		if version != lab.Newest() {
			sample = queries[:8]
		}
		t.Run(version, func(t *testing.T) { compare(t, version, sample) })
	}
}
