package standalone

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/java/javaser"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// FuzzReply takes bytes the whole way from the wire to a driver's id.
func FuzzReply(f *testing.F) {
	paths, _ := filepath.Glob("../../javaser/testdata/*.ser")
	for _, path := range paths {
		body := lab.ReadFile(f, path)
		frame, _ := binary.Append(nil, binary.BigEndian, header{uint64(headerSize + len(body)), frameResponse, 1, uint32(len(body))})
		f.Add(append(frame, body...))
	}
	c := newCodec(&env.Host{})
	f.Fuzz(func(t *testing.T, frame []byte) {
		body, err := readFrame(bytes.NewReader(frame), 1)
		if err != nil {
			return
		}
		value, _ := javaser.Decode(body)
		for _, action := range []string{createResponse, statusResponse, killResponse} {
			if r, err := c.reply(value, action); err == nil && r.Success && action == createResponse && r.SubmissionID == "" {
				t.Error("a submission was accepted with no id")
			}
		}
	})
}

func TestCausesThatFormACycle(t *testing.T) {
	first, second := message("A", fields{"detailMessage": "a"}), message("B", fields{})
	first.Fields["cause"], second.Fields["cause"] = second, first
	if got := describeThrowable(first); !strings.HasPrefix(got, "A: a\nCaused by: B\nCaused by: A: a\n") {
		t.Errorf("got %q", got)
	}
}
