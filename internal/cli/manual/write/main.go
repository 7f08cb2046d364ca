// Write puts the completion scripts and the man pages of a release into a
// folder, laid out as under /usr/share.
//
//	go run ./internal/manual/write FOLDER YYYY-MM-DD
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/firesteel-spark/firesteel/internal/cli/manual"
)

var completions = map[string]string{
	"bash": "bash-completion/completions/spark-submit",
	"zsh":  "zsh/site-functions/_spark-submit",
	"fish": "fish/vendor_completions.d/spark-submit.fish",
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: write FOLDER YYYY-MM-DD")
	}
	if err := writeAll(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func writeAll(dir, date string) error {
	for shell, path := range completions {
		script, err := manual.Completion(shell)
		if err == nil {
			err = write(filepath.Join(dir, path), []byte(script))
		}
		if err != nil {
			return err
		}
	}
	for name, page := range manual.Pages(date) {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := packer.Write([]byte(page))
		if err := errors.Join(err, packer.Close(), write(filepath.Join(dir, "man/man1", name+".gz"), packed.Bytes())); err != nil {
			return err
		}
	}
	return nil
}

func write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
