package uri

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// The parts, and the texts that are refused, are as OpenJDK 17 printed them.
func TestParse(t *testing.T) {
	for text, want := range map[string][4]string{
		"hdfs://nn:8020/a%20b.jar#c": {"hdfs", "nn:8020", "/a b.jar", "c"},
		"s3a://b/k?x=1":              {"s3a", "b", "/k", ""},
		"file:///a":                  {"file", "", "/a", ""},
		"http://[::1]:80/x":          {"http", "[::1]:80", "/x", ""},
		"é.jar":                      {"", "", "é.jar", ""},
	} {
		if u, err := Parse(text); err != nil || [4]string{u.Scheme, u.Authority, u.Path(), u.Fragment()} != want || u.Opaque() {
			t.Errorf("%s: got %#v, %v", text, u, err)
		}
	}
	if u, err := Parse("local:a.jar"); err != nil || !u.Opaque() {
		t.Errorf("got %#v, %v", u, err)
	}
	for _, text := range []string{"a b", "1a:b", "a:", "hdfs://", "a%2", "a[0].jar", "a#b#c", `C:\x`} {
		if u, err := Parse(text); err == nil {
			t.Errorf("%s is taken for %#v", text, u)
		}
	}
}

func TestTextComesBack(t *testing.T) {
	pieces := []string{"a", "/", "//", ":", "file:", "#", "?", "%", "%20", " ", "é", "\u00a0", "[", "]", "@", "+", "\n"}
	random, accepted := rand.New(rand.NewPCG(13, 14)), 0
	for range 20000 {
		text := ""
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		if u, err := Parse(text); err == nil {
			if accepted++; u.String() != text {
				t.Fatalf("%q is written as %q", text, u)
			}
		}
		written := New("file", "", "/x"+text, false).WithFragment(text).String()
		if u, err := Parse(written); err != nil || u.Path() != "/x"+text || u.Fragment() != text {
			t.Fatalf("the path and fragment %q come back from %s as %#v, %v", text, written, u, err)
		}
	}
	if accepted < 2000 {
		t.Errorf("only %d texts were URIs", accepted)
	}
}

func TestResolveFollowsLinksUnlessAliased(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.Symlink(".", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	want := "file:" + dir + "/a%20b,file:" + dir + "/link/c#d,file:" + dir + "/,s3a://b/k"
	if got := ResolveList(dir, "link/a b,link/c#d, ,link,s3a://b/k"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
