package wire

import (
	"bytes"
	"math"
	"slices"
	"testing"

	pw "google.golang.org/protobuf/encoding/protowire"
)

// FuzzAgainstProtobuf takes protobuf's own encoder and parser for the oracle.
func FuzzAgainstProtobuf(f *testing.F) {
	for _, n := range []int64{0, 1, -1, 300, math.MinInt64, math.MaxInt64} {
		f.Add(n, []byte("\x08\x96\x01\x12\x02ab"))
	}
	for _, broken := range []string{"\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "\x09\x01", "\x00\x00", "\x0b", "\x08\x80"} {
		f.Add(int64(7), []byte(broken))
	}
	f.Fuzz(func(t *testing.T, n int64, raw []byte) {
		ours := Message(nil).Int(1, n).ZigZag(2, n).Fixed64(3, n).Fixed32(4, int32(n)).Bytes(500, raw).Bytes(6, pw.AppendVarint(nil, uint64(n))).Bool(6, true)
		theirs := slices.Concat(
			pw.AppendVarint(pw.AppendTag(nil, 1, pw.VarintType), uint64(n)),
			pw.AppendVarint(pw.AppendTag(nil, 2, pw.VarintType), pw.EncodeZigZag(n)),
			pw.AppendFixed64(pw.AppendTag(nil, 3, pw.Fixed64Type), uint64(n)),
			pw.AppendFixed32(pw.AppendTag(nil, 4, pw.Fixed32Type), uint32(n)),
			pw.AppendBytes(pw.AppendTag(nil, 500, pw.BytesType), raw),
			pw.AppendBytes(pw.AppendTag(nil, 6, pw.BytesType), pw.AppendVarint(nil, uint64(n))),
			pw.AppendVarint(pw.AppendTag(nil, 6, pw.VarintType), 1),
		)
		if !bytes.Equal(ours, theirs) {
			t.Fatalf("got %x, want %x", ours, theirs)
		}
		fields := Parse(theirs)
		got := append([]int64{fields.Int(1), fields.ZigZag(2), fields.Int(3), fields.Int(4)}, fields.Ints(6)...)
		if !slices.Equal(got, []int64{n, n, n, int64(int32(n)), n, 1}) || !bytes.Equal(fields.Bytes(500), raw) || fields.Err() != nil {
			t.Errorf("%d comes back as %v, %v", n, got, fields.Err())
		}
		for rest := raw; len(rest) > 0; {
			_, _, size := pw.ConsumeField(rest)
			if size < 0 {
				if Parse(raw).Err() == nil {
					t.Errorf("%x passes for a message", raw)
				}
				return
			}
			rest = rest[size:]
		}
	})
}
