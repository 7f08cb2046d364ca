package aggregated

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/java/javaser"
)

// An IFile is the logs, an index that is a serialized Java object, the index's
// length, and a checksum of the application's id. The index has a map for each
// round of aggregation, from a container's name to its logs.
const ifileTrailerSize = 4 + 32

func (f File) walkIFile(trailer []byte, container string, visit Visitor) error {
	length := int64(binary.BigEndian.Uint32(trailer[len(trailer)-ifileTrailerSize:]))
	serialized, err := f.read(f.Size-ifileTrailerSize-length, length)
	if err != nil {
		return err
	}
	index, err := javaser.Decode(serialized)
	if err != nil {
		return err
	}
	end := int64(0)
	for _, log := range logsOf(index, container) {
		r := region{javaser.Field[int64](log, "startIndex"), javaser.Field[int64](log, "fileCompressedSize"), javaser.Field[string](index, "compressName")}
		name, size := javaser.Field[string](log, "fileName"), javaser.Field[int64](log, "fileSize")
		switch {
		case size == 0:
			err = visit(name, 0, strings.NewReader(""))
		case r.offset < end || size < 0:
			err = errCorrupt
		default:
			err = f.stream(r, func(content *bufio.Reader) error { return visit(name, size, io.LimitReader(content, size)) })
			end = r.offset + r.length
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// logsOf returns the index's entries for a container, in the order of their content.
func logsOf(index any, container string) (logs []any) {
	// A collection may be referred to many times over, and is read once.
	seen := map[*javaser.Object]bool{}
	elements := func(collection any) []any {
		object, _ := collection.(*javaser.Object)
		if object == nil || seen[object] {
			return nil
		}
		seen[object] = true
		return object.Extra
	}
	for _, round := range elements(javaser.Field[any](index, "logMetas")) {
		for _, list := range elements(javaser.Field[any](round, "logMetas")) {
			for _, log := range elements(list) {
				if javaser.Field[string](log, "containerId") == container {
					logs = append(logs, log)
				}
			}
		}
	}
	slices.SortStableFunc(logs, func(a, b any) int {
		return cmp.Compare(javaser.Field[int64](a, "startIndex"), javaser.Field[int64](b, "startIndex"))
	})
	return logs
}
