package hadoop

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/java"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// Each of Hadoop's parts adds its files when its classes load, so this is the
// order in which stock happens to load them. Later files win.
var (
	coreFiles = []string{"core-default.xml", "core-site.xml", "hadoop-site.xml"}
	yarnFiles = []string{"yarn-default.xml", "yarn-site.xml", "resource-types.xml", "mapred-default.xml", "mapred-site.xml"}
	hdfsFiles = []string{"hdfs-default.xml", "hdfs-site.xml", "hdfs-rbf-site.xml"}
)

// Load reads Hadoop's defaults and the site files, and layers Spark's settings
// over them as SparkHadoopUtil.newConfiguration does. Without a Spark home
// there are no defaults.
func Load(host *env.Host, system java.Properties, spark map[string]string) (*Conf, error) {
	return load(host, system, spark, slices.Concat(coreFiles, hdfsFiles))
}

// LoadYARN is Load with the defaults and site files of YARN and MapReduce too.
func LoadYARN(host *env.Host, system java.Properties, spark map[string]string) (*Conf, error) {
	return load(host, system, spark, slices.Concat(coreFiles, yarnFiles, hdfsFiles))
}

func load(host *env.Host, system java.Properties, spark map[string]string, files []string) (*Conf, error) {
	c := &Conf{
		properties: make(map[string]property, 1280), finals: map[string]bool{},
		vars: host.Vars, system: system, classes: newClassPath(host),
	}
	for _, name := range files {
		items, err := c.classes.read(name)
		if err != nil {
			return nil, err
		}
		c.merge(items, name)
	}
	c.addAWSVariables(host)
	if err := c.addHiveSite(); err != nil {
		return nil, err
	}
	if err := c.addSpark(host, spark); err != nil {
		return nil, err
	}
	return c, c.checkExpansion()
}

// Site returns c with one more site file beneath Spark's settings, as a
// library such as Hive adds its own. The file is the first of its name in the
// folders of the class path, in the given jars, and in the given folders,
// unless the name is an absolute path. If there is none, Site returns c.
func (c *Conf) Site(name string, jars []string, dirs ...string) (*Conf, error) {
	items, err := c.classes.readFirst(name, jars, dirs)
	if err != nil || len(items) == 0 {
		return c, err
	}
	extended := c.with(items, name)
	return extended, extended.checkExpansion()
}

// WithDefaults returns c with a library's built-in values. As in Java, they
// hide those of the site files that were read before, but not Spark's settings.
func (c *Conf) WithDefaults(library string, values map[string]string) *Conf {
	var items []item
	for key, value := range values {
		items = append(items, item{name: key, value: value, hasValue: true})
	}
	return c.with(items, library+"-default.xml")
}

func (c *Conf) with(items []item, source string) *Conf {
	extended := *c
	extended.properties, extended.finals = maps.Clone(c.properties), maps.Clone(c.finals)
	extended.merge(items, source)
	return &extended
}

// Host is the machine that the configuration was loaded on.
func (c *Conf) Host() *env.Host { return c.classes.host }

func (c *Conf) addAWSVariables(host *env.Host) {
	_, hasID := host.Vars["AWS_ACCESS_KEY_ID"]
	if _, hasSecret := host.Vars["AWS_SECRET_ACCESS_KEY"]; !hasID || !hasSecret {
		return
	}
	copyTo := func(variable string, keys ...string) {
		if value, ok := host.Vars[variable]; ok {
			for _, key := range keys {
				c.set(key, value, variable)
			}
		}
	}
	copyTo("AWS_ACCESS_KEY_ID", "fs.s3.awsAccessKeyId", "fs.s3n.awsAccessKeyId", "fs.s3a.access.key")
	copyTo("AWS_SECRET_ACCESS_KEY", "fs.s3.awsSecretAccessKey", "fs.s3n.awsSecretAccessKey", "fs.s3a.secret.key")
	copyTo("AWS_SESSION_TOKEN", "fs.s3a.session.token")
	if release.S3EndpointFromEnvironment.In(host.Version) {
		copyTo("AWS_ENDPOINT_URL", "fs.s3a.endpoint")
	}
}

// addHiveSite reads the file by itself, so its finals only bind its own lines.
func (c *Conf) addHiveSite() error {
	const name = "hive-site.xml"
	items, err := c.classes.read(name)
	if err != nil {
		return err
	}
	hive := &Conf{properties: map[string]property{}, finals: map[string]bool{}}
	hive.merge(items, name)
	for _, key := range hive.keysInOrder() {
		c.set(key, hive.Raw(key), name)
	}
	return nil
}

func (c *Conf) addSpark(host *env.Host, spark map[string]string) error {
	const source = "Spark's defaults"
	c.set("mapreduce.fileoutputcommitter.algorithm.version", "1", source)
	c.set("fs.s3a.downgrade.syncable.exceptions", "true", source)
	keys := slices.Sorted(maps.Keys(spark))
	for _, key := range keys {
		if name, ok := strings.CutPrefix(key, "spark.hadoop."); ok {
			c.set(name, spark[key], key)
		}
	}
	_, hasRegion := c.Lookup("fs.s3a.endpoint.region")
	if release.DefaultS3Endpoint.In(host.Version) && !hasRegion && c.Get("fs.s3a.endpoint", "") == "" {
		c.set("fs.s3a.endpoint", "s3.amazonaws.com", source)
	}
	for _, key := range keys {
		if strings.HasPrefix(key, "spark.hive.") {
			c.set(strings.TrimPrefix(key, "spark."), spark[key], key)
		}
	}
	settings := sparkconf.New(spark, host.Vars)
	c.set("io.file.buffer.size", strconv.Itoa(settings.Int("spark.buffer.size", 65536)), "spark.buffer.size")
	return settings.Err()
}
