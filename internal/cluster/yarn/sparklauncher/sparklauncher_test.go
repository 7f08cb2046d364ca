package sparklauncher

import (
	"strings"
	"testing"
	"testing/iotest"
)

// stop is an object stream with one Stop. The versions of its two classes are left as zeros.
const stop = "\xac\xed\x00\x05\x73" +
	"\x72\x00\x2f" + classStop + "\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x78" +
	"\x72\x00\x32org.apache.spark.launcher.LauncherProtocol$Message\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x78\x70"

func TestReadStop(t *testing.T) {
	if err := readStop(iotest.OneByteReader(strings.NewReader(stop))); err != nil {
		t.Errorf("a message that arrives byte by byte: %v", err)
	}
	for stream, want := range map[string]string{
		stop[:4]:                                 "EOF",
		stop[:len(stop)-1]:                       "EOF",
		strings.Replace(stop, "Stop", "Step", 1): "not Stop",
		stop[:4] + "\x70":                        "not Stop",
		"HTTP/1.1 400 Bad Request":               "wrong header",
		stop[:4] + "\x7c\x7f\xff\xff\xff\xff\xff\xff\xff" + strings.Repeat("x", 2*maxMessage): "larger than the limit",
	} {
		if err := readStop(strings.NewReader(stream)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: the error is %v, want %q", stream, err, want)
		}
	}
}

func FuzzReadStop(f *testing.F) {
	f.Add(stop)
	f.Fuzz(func(t *testing.T, stream string) {
		r := strings.NewReader(stream)
		err := readStop(r)
		if read := len(stream) - r.Len(); read > maxMessage || err == nil && !strings.Contains(stream, "Stop") {
			t.Errorf("read %d bytes, error %v", read, err)
		}
	})
}
