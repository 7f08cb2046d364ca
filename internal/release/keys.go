package release

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// keyOwners names the jar that declares the keys of each cluster manager.
var keyOwners = map[string]string{"spark.yarn.": "spark-yarn_", "spark.kubernetes.": "spark-kubernetes_"}

// coreKeyReaders are the classes of spark-core that read a cluster manager's keys.
var coreKeyReaders = []string{
	"org/apache/spark/SparkConf", "org/apache/spark/SparkContext", "org/apache/spark/internal/config/package$",
	"org/apache/spark/deploy/SparkSubmit", "org/apache/spark/deploy/PythonRunner", "org/apache/spark/deploy/security/",
}

// KeysRead returns those keys that the Spark whose jars are in jarsDir may read.
// It leaves out only a spark.yarn.* or spark.kubernetes.* key that no class of
// that Spark names, in whole or by a prefix or pattern. Without the jars to ask,
// it keeps every key. Given no keys, it reads nothing.
func KeysRead(jarsDir string, keys []string) []string {
	answers := AskJars(jarsDir, keys)
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		read, answered := answers[key]
		return answered && !read
	})
}

// AskJars tells for each key whether that Spark names it, as KeysRead describes.
// It has no entry for a key that the jars cannot answer for.
func AskJars(jarsDir string, keys []string) map[string]bool {
	answers := map[string]bool{}
	for prefix, owner := range keyOwners {
		asked := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !strings.HasPrefix(key, prefix) })
		if len(asked) == 0 {
			continue
		}
		own := keyConstants(findJar(jarsDir, owner), prefix, []string{"org/apache/spark/"})
		if len(own) == 0 {
			continue
		}
		core := keyConstants(findJar(jarsDir, "spark-core_"), prefix, coreKeyReaders)
		if len(core) == 0 {
			continue
		}
		constants := slices.Concat(own, core)
		for _, key := range asked {
			answers[key] = slices.ContainsFunc(constants, func(constant string) bool { return namesKey(constant, key) })
		}
	}
	return answers
}

// namesKey reports whether a class could make key out of a constant: by using
// it as it is, appending to it, or filling in its blanks.
func namesKey(constant, key string) bool {
	// \x01 is a blank in the recipe of a string concatenation.
	if i := strings.IndexAny(constant, "%\x01"); i >= 0 {
		tail := constant[strings.LastIndexAny(constant, "%\x01"):]
		return strings.HasPrefix(key, constant[:i]) && strings.HasSuffix(key, strings.TrimPrefix(strings.TrimPrefix(tail, "%s"), "\x01"))
	}
	return key == constant || strings.HasPrefix(key, strings.TrimSuffix(constant, ".")+".")
}

func findJar(dir, prefix string) string {
	entries, _ := os.ReadDir(dir) // An unreadable directory has no jars.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && strings.HasSuffix(entry.Name(), ".jar") {
			return filepath.Join(dir, entry.Name())
		}
	}
	return ""
}

// keyConstants returns the string constants that start with prefix in those
// classes of a jar whose names start with one of classes, or nil if the jar
// cannot be read.
func keyConstants(jar, prefix string, classes []string) (constants []string) {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return nil
	}
	defer archive.Close()
	var class bytes.Buffer
	for _, file := range archive.File {
		if !strings.HasSuffix(file.Name, ".class") || !slices.ContainsFunc(classes, func(c string) bool { return strings.HasPrefix(file.Name, c) }) {
			continue
		}
		content, err := file.Open()
		if err != nil {
			return nil
		}
		const maxClassSize = 16 << 20
		class.Reset()
		_, err = class.ReadFrom(io.LimitReader(content, maxClassSize))
		content.Close()
		if err != nil {
			return nil
		}
		constants = append(constants, Constants(class.Bytes(), prefix)...)
	}
	return constants
}

// Constants returns the strings of a class file's constant pool that start with prefix.
func Constants(class []byte, prefix string) (found []string) {
	const utf8Tag, headerSize = 1, 3 // A string follows its tag and two bytes of length.
	for at := 0; ; at += len(prefix) {
		i := bytes.Index(class[at:], []byte(prefix))
		if i < 0 {
			return found
		}
		if at += i; at >= headerSize && class[at-headerSize] == utf8Tag {
			if end := at + int(binary.BigEndian.Uint16(class[at-2:])); end >= at+len(prefix) && end <= len(class) {
				found = append(found, string(class[at:end]))
			}
		}
	}
}
