package standalone

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/java/javaser"
)

// A dialect is how one version of Scala serializes its own types. These are
// flat forms, so that a long list does not overflow the master's stack.
type dialect struct {
	classes   []string
	seq       func(elements []any) any
	stringMap func(entries map[string]string) any
	// singleton stands for a Scala object.
	singleton func(class string) any
}

const (
	arraySeq212  = "scala.collection.mutable.ArraySeq"
	mapProxy212  = "scala.collection.immutable.HashMap$SerializationProxy"
	arraySeq213  = "scala.collection.immutable.ArraySeq$ofRef"
	mapProxy213  = "scala.collection.generic.DefaultSerializationProxy"
	mapFactory   = "scala.collection.MapFactory$ToFactory"
	moduleProxy  = "scala.runtime.ModuleSerializationProxy"
	hashMapMaker = "scala.collection.immutable.HashMap$"
	pair         = "scala.Tuple2"
)

var scala212 = dialect{
	classes:   []string{arraySeq212, mapProxy212},
	singleton: func(class string) any { return message(class, nil) },
	seq: func(elements []any) any {
		return message(arraySeq212, fields{"length": int32(len(elements)), "array": elements})
	},
	stringMap: func(entries map[string]string) any {
		return withEntries(message(mapProxy212, nil), entries, func(key, value string) []any { return []any{key, value} })
	},
}

var scala213 = dialect{
	classes:   []string{arraySeq213, mapProxy213, mapFactory, moduleProxy, hashMapMaker, pair},
	singleton: singleton213,
	seq:       func(elements []any) any { return message(arraySeq213, fields{"unsafeArray": elements}) },
	stringMap: func(entries map[string]string) any {
		proxy := message(mapProxy213, fields{"factory": message(mapFactory, fields{"factory": singleton213(hashMapMaker)})})
		return withEntries(proxy, entries, func(key, value string) []any {
			return []any{message(pair, fields{"_1": key, "_2": value})}
		})
	},
}

func singleton213(class string) any {
	return message(moduleProxy, fields{"moduleClass": javaser.Class(class)})
}

// withEntries adds to a map's proxy the number of entries, and then each one.
func withEntries(proxy *javaser.Object, entries map[string]string, entry func(key, value string) []any) any {
	proxy.Extra = []any{binary.BigEndian.AppendUint32(nil, uint32(len(entries)))}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		proxy.Extra = append(proxy.Extra, entry(key, entries[key])...)
	}
	return proxy
}

// option returns the content of a field that is a Scala Option.
func option[T any](object any, name string) T {
	return javaser.Field[T](javaser.Field[any](object, name), "value")
}
