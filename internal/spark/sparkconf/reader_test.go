package sparkconf

import (
	"fmt"
	"strings"
	"testing"
)

func TestReferences(t *testing.T) {
	conf := map[string]string{"a": "${b}/${env:HOME}/${unset}/${", "b": "B", "loop": "x${loop}", "bomb0": "x"}
	for i := range 64 {
		conf[fmt.Sprint("bomb", i+1)] = fmt.Sprintf("${bomb%d}${bomb%[1]d}", i)
	}
	for key, want := range map[string]string{"a": "B//home/${unset}/${", "loop": "loop: circular reference", "bomb64": "bomb64: more than 1000"} {
		r := New(conf, map[string]string{"HOME": "/home"})
		got := r.String(key, "")
		if r.Err() != nil {
			got = r.Err().Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}
