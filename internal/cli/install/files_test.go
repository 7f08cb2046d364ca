package install

import (
	"errors"
	"os"
	"testing"
	"time"
)

// The rest of this package is tested through the programs, in conformance/callers.
func TestCopyStandsInForHardLink(t *testing.T) {
	t.Chdir(t.TempDir())
	written := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	if err := errors.Join(
		writeNew("script", []byte("echo"), 0o751), os.Chtimes("script", written, written), os.Symlink("script", "link"),
		copyFile("script", "script copy"), copyFile("link", "link copy"),
	); err != nil {
		t.Fatal(err)
	}
	if content, err := os.ReadFile("script copy"); string(content) != "echo" {
		t.Fatalf("the copy holds %q, %v", content, err)
	}
	if info, err := os.Lstat("script copy"); err != nil || info.Mode() != 0o751 || !info.ModTime().Equal(written) {
		t.Errorf("the copy is %+v, %v", info, err)
	}
	if target, err := os.Readlink("link copy"); target != "script" {
		t.Errorf("the link's copy leads to %q, %v", target, err)
	}
}
