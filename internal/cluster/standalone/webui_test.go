package standalone

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestPendingReason(t *testing.T) {
	o := masterState{Workers: []worker{
		{State: "ALIVE", Cores: 8, CoresFree: 1, Memory: 1024, MemoryFree: 1024},
		{State: "ALIVE", Cores: 2, CoresFree: 2, Memory: 4096, MemoryFree: 512},
		{State: "DEAD", Cores: 64, CoresFree: 64, Memory: 65536, MemoryFree: 65536},
	}}
	for need, want := range map[driverEntry]string{
		{Cores: 1, Memory: 1024}: "",
		{Cores: 1, Memory: 8192}: "no worker has 8192 MiB of memory; the largest has 4096 MiB",
		{Cores: 9, Memory: 512}:  "no worker has 9 cores; the largest has 8",
		{Cores: 4, Memory: 2048}: "no worker has both 2048 MiB of memory and 4 core(s)",
		{Cores: 1, Memory: 2048}: "the workers are busy: none has 2048 MiB of memory and 1 core(s) free",
	} {
		if got := o.pendingReason(need); got != want {
			t.Errorf("%+v: got %q, want %q", need, got, want)
		}
	}
}

// However a log grows between two looks, even by half a character, it comes
// out as it was written.
func TestWholeLines(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		var log, got string
		for range random.IntN(60) {
			log += []string{"a", "é", "😀", "\n"}[random.IntN(4)]
		}
		for offset, size := int64(0), 0; size < len(log); {
			size = min(size+1+random.IntN(9), len(log))
			var text []byte
			text, offset = wholeLines([]byte(strings.ToValidUTF8(log[offset:size], "\ufffd")), offset, int64(size), size == len(log))
			got += string(text)
		}
		if strings.TrimSuffix(got, "\n") != strings.TrimSuffix(log, "\n") {
			t.Fatalf("got %q, want %q", got, log)
		}
	}
}
