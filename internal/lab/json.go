package lab

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A JSONLine is what --json says of a job.
type JSONLine struct {
	ID, State, URL, Phase, Name, AppID, Reason, Error string
	ExitCode                                          *int
	MayBeRunning                                      bool
	Submitted                                         time.Time
}

// JSONLines checks all that --json has printed against docs/schema.json, and returns it.
func JSONLines(t testing.TB, stdout string) (lines []JSONLine) {
	t.Helper()
	schema, err := strictSchema()
	for decoder := json.NewDecoder(strings.NewReader(stdout)); err == nil && decoder.More(); {
		var text json.RawMessage
		var value any
		var line JSONLine
		if err = decoder.Decode(&text); err == nil {
			err = errors.Join(json.Unmarshal(text, &value), json.Unmarshal(text, &line))
			err = errors.Join(err, schema.Validate(value))
		}
		lines = append(lines, line)
	}
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, stdout)
	}
	return lines
}

// strictSchema also refuses the fields that the published one does not list.
var strictSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	content, err := os.ReadFile(filepath.Join(Root(), "docs", "schema.json"))
	if err != nil {
		return nil, err
	}
	var document map[string]any
	if err := json.Unmarshal(content, &document); err != nil {
		return nil, err
	}
	document["unevaluatedProperties"] = false
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("schema.json", document); err != nil {
		return nil, err
	}
	return compiler.Compile("schema.json")
})
