package hadoop

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/firesteel-spark/firesteel/env"
)

// classPath finds files where stock's JVM would.
type classPath struct {
	host *env.Host
	dirs []string
	// jars are those that may hold Hadoop's defaults, and defaults what they hold.
	jars     []string
	defaults func() (map[string][]item, error)
}

func newClassPath(host *env.Host) *classPath {
	c := &classPath{host: host}
	c.defaults = sync.OnceValues(c.readDefaults)
	c.add(host.ConfDir)
	if host.Home != "" {
		c.add(host.JarsDir() + "/*")
	}
	for _, variable := range []string{"HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_DIST_CLASSPATH"} {
		for _, entry := range filepath.SplitList(host.Vars[variable]) {
			c.add(entry)
		}
	}
	return c
}

func (c *classPath) add(entry string) {
	switch name := filepath.Base(entry); {
	case entry == "":
	case name == "*":
		dir := c.host.Abs(filepath.Dir(entry))
		files, _ := os.ReadDir(dir) // A JVM passes over what it cannot read.
		for _, file := range files {
			if holdsDefaults(file.Name()) {
				c.jars = append(c.jars, filepath.Join(dir, file.Name()))
			}
		}
	case holdsDefaults(name):
		c.jars = append(c.jars, c.host.Abs(entry))
	case !strings.HasSuffix(name, ".jar"):
		c.dirs = append(c.dirs, c.host.Abs(entry))
	}
}

// holdsDefaults knows the jar that Spark bundles, and those of a Hadoop install.
func holdsDefaults(jar string) bool {
	for _, prefix := range []string{"hadoop-client-api-", "hadoop-common-", "hadoop-hdfs-", "hadoop-yarn-common-", "hadoop-mapreduce-client-core-"} {
		if version, ok := strings.CutPrefix(jar, prefix); ok && strings.IndexAny(version, "0123456789") == 0 {
			return strings.HasSuffix(jar, ".jar") && !strings.HasSuffix(jar, "-tests.jar")
		}
	}
	return false
}

// Resource returns the path of the first file of a name in the folders of stock's class path, or "".
func (c *Conf) Resource(name string) string { return c.classes.find(name) }

// find returns the first file of a name, or "".
func (c *classPath) find(name string) string {
	for _, dir := range c.dirs {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// read returns the properties of a file, or none if there is no such file.
func (c *classPath) read(name string) ([]item, error) {
	if path := c.find(name); path != "" {
		reader := &siteReader{classes: c, main: path}
		err := reader.readFile(path)
		return reader.items, err
	}
	if !isDefaults(name) {
		return nil, nil
	}
	defaults, err := c.defaults()
	return defaults[name], err
}
