package javaser

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// recorded returns replies of real masters.
func recorded(t testing.TB) (streams [][]byte) {
	paths, _ := filepath.Glob("testdata/*.ser")
	if len(paths) == 0 {
		t.Fatal("no recorded replies")
	}
	for _, path := range paths {
		streams = append(streams, []byte(lab.ReadFile(t, path)))
	}
	return streams
}

func TestEveryTruncationIsAnError(t *testing.T) {
	for _, stream := range recorded(t) {
		value, err := Decode(stream)
		if err != nil || !Field[bool](value, "success") && !Field[bool](value, "found") {
			t.Fatalf("got %v, %v", value, err)
		}
		for size := range len(stream) {
			if _, err := Decode(stream[:size]); err == nil {
				t.Fatalf("%d of %d bytes decode", size, len(stream))
			}
		}
	}
}

const (
	// The descriptors lack their superclass, which has to follow.
	arrayClass = "\x72\x00\x02[L" + "12345678" + "\x02\x00\x00\x78"
	emptyClass = "\x72\x00\x01A" + "12345678" + "\x02\x00\x00\x78"
	firstAgain = "\x71\x00\x7e\x00\x00"
)

func TestLimits(t *testing.T) {
	const arrayOfOne = "\x75" + firstAgain + "\x00\x00\x00\x01"
	for _, c := range []struct{ name, stream, want string }{
		{"size", strings.Repeat("\x70", MaxSize), "more than the limit"},
		{"depth", "\x75" + arrayClass + "\x70\x00\x00\x00\x01" + strings.Repeat(arrayOfOne, 50_000), "nested more than"},
		{"array length", "\x75" + arrayClass + "\x70\x7f\xff\xff\xff\x70", "unexpected EOF"},
		{"string length", "\x7c\x7f\xff\xff\xff\xff\xff\xff\xffabc", "unexpected EOF"},
		{"superclasses", "\x73" + strings.Repeat(emptyClass, 100) + "\x70", "superclasses"},
		{"handle", "\x71\x00\x00\x00\x01", "unknown handle"},
		{"string as class", "\x73\x74\x00\x01A", "descriptor is missing"},
	} {
		if _, err := Decode([]byte(streamHeader + c.stream)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestMemoryIsInProportion(t *testing.T) {
	// The most objects that the fewest bytes can describe.
	const count = 0x20000
	stream := streamHeader + "\x75" + arrayClass + "\x70\x00\x02\x00\x00" + "\x73" + emptyClass + "\x70" +
		strings.Repeat("\x73\x71\x00\x7e\x00\x02", count-1)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	value, err := Decode([]byte(stream))
	runtime.ReadMemStats(&after)
	if elements, _ := value.([]any); err != nil || len(elements) != count {
		t.Fatalf("got %d elements, %v", len(elements), err)
	}
	if factor := (after.TotalAlloc - before.TotalAlloc) / uint64(len(stream)); factor > 100 {
		t.Errorf("allocated %d times the stream's size", factor)
	}
}

func FuzzDecode(f *testing.F) {
	for _, stream := range recorded(f) {
		f.Add(stream)
	}
	f.Add([]byte(streamHeader + "\x73" + emptyClass + firstAgain))
	f.Fuzz(func(t *testing.T, stream []byte) {
		value, err := Decode(stream)
		switch value.(type) {
		case nil:
		case string, []any, Class, Enum, *Object:
			if err != nil {
				t.Errorf("both a value and %v", err)
			}
		default:
			t.Errorf("a %T is not plain data", value)
		}
	})
}
