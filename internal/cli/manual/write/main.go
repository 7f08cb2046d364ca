// Write puts the completion scripts and the man pages of a release into a
// folder, laid out as under /usr/share.
//
//	go run ./internal/cli/manual/write FOLDER YYYY-MM-DD
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/firesteel-spark/firesteel/internal/cli/manual"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: write FOLDER YYYY-MM-DD")
	}
	files, err := manual.Files(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := write(filepath.Join(os.Args[1], name), content); err != nil {
			log.Fatal(err)
		}
	}
}

func write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
