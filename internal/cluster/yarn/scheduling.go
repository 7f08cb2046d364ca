package yarn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// A demand is what the containers need. Memory is in MiB.
type demand struct {
	driver, executor memory
	offHeap, python  int64
	cores            int
	// custom holds the driver's other resources by YARN's names.
	custom map[string]amount
}

type memory struct{ heap, overhead int64 }

type amount struct {
	count int64
	unit  string
}

func (j *job) readDemand() (demand, error) {
	d := demand{driver: j.memory("driver"), executor: j.memory("executor"), cores: j.settings.Int("spark.driver.cores", 1)}
	if j.settings.Bool("spark.memory.offHeap.enabled", false) {
		if d.offHeap = j.settings.Size("spark.memory.offHeap.size", 0, sparkconf.Byte) / sparkconf.MiB; d.offHeap == 0 {
			return d, errors.New("spark.memory.offHeap.size must be at least 1MiB when spark.memory.offHeap.enabled == true")
		}
	}
	if j.settings.Bool(keyIsPython, false) {
		d.python = j.settings.Size("spark.executor.pyspark.memory", 0, sparkconf.MiB)
	}
	if err := j.checkResourceKeys(); err != nil {
		return d, err
	}
	var err error
	d.custom, err = j.customResources()
	return d, err
}

func (j *job) memory(role string) memory {
	prefix, least := "spark."+role+".", int64(384)
	if release.YARNMinOverhead.In(j.Host.Version) {
		least = j.settings.Size(prefix+"minMemoryOverhead", least, sparkconf.MiB)
	}
	heap := j.settings.Size(prefix+"memory", 1024, sparkconf.MiB)
	share := int64(j.settings.Float(prefix+"memoryOverheadFactor", 0.1) * float64(heap))
	return memory{heap, j.settings.Size(prefix+"memoryOverhead", max(share, least), sparkconf.MiB)}
}

// devices maps Spark's names for devices to YARN's.
func (j *job) devices() map[string]string {
	return map[string]string{
		"gpu":  j.settings.String("spark.yarn.resourceGpuDeviceName", "yarn.io/gpu"),
		"fpga": j.settings.String("spark.yarn.resourceFpgaDeviceName", "yarn.io/fpga"),
	}
}

// checkResourceKeys rejects a request by YARN's name for what Spark has its own key for.
func (j *job) checkResourceKeys() error {
	var problems []error
	for _, role := range [][2]string{{"am", "spark.yarn.am."}, {"driver", "spark.driver."}, {"executor", "spark.executor."}} {
		proper := map[string]string{
			"memory": "memory", "mb": "memory", "memory-mb": "memory", "cores": "cores", "vcores": "cores", "cpu-vcores": "cores",
		}
		for device, name := range j.devices() {
			if role[0] != "am" {
				proper[name] = "resource." + device + ".amount"
			}
		}
		for _, name := range slices.Sorted(maps.Keys(proper)) {
			key := "spark.yarn." + role[0] + ".resource." + name + ".amount"
			if _, ok := j.conf[key]; ok {
				problems = append(problems, stockError("Do not use %s, please use %s instead!", key, role[1]+proper[name]))
			}
		}
	}
	return errors.Join(problems...)
}

func (j *job) customResources() (map[string]amount, error) {
	const prefix = "spark.yarn.driver.resource."
	custom := map[string]amount{}
	for key, text := range j.settings.Prefixed(prefix) {
		name, ok := strings.CutSuffix(key, ".amount")
		if !ok {
			return nil, fmt.Errorf("%s%s: the only supported suffix is .amount", prefix, key)
		}
		unit := strings.TrimLeft(text, "0123456789")
		count, err := strconv.ParseInt(strings.TrimSuffix(text, unit), 10, 64)
		if slices.Contains([]string{"g", "t", "p"}, unit) {
			unit = strings.ToUpper(unit)
		}
		if err != nil || unit != "" && !slices.Contains(strings.Fields("n u m k M G T P Ki Mi Gi Ti Pi"), unit) {
			return nil, fmt.Errorf("%s%s: should be a whole number and perhaps a unit, such as 2 or 4Gi, but was %s", prefix, key, text)
		}
		custom[name] = amount{count, unit}
	}
	for device, name := range j.devices() {
		if count := j.settings.Int("spark.driver.resource."+device+".amount", 0); count > 0 {
			custom[name] = amount{count: int64(count)}
		}
	}
	return custom, nil
}

// checkMemory rejects a job whose containers could never be allocated.
func (j *job) checkMemory(most int64) error {
	j.Log.Info(sparkLogger, "Verifying our application has not requested more than the maximum memory capability of the cluster (%d MB per container)", most)
	const above = "is above the max threshold (%d MB) of this cluster! Please check the values of " +
		"'yarn.scheduler.maximum-allocation-mb' and/or 'yarn.nodemanager.resource.memory-mb'."
	d := j.demand
	if d.executor.heap+d.offHeap+d.executor.overhead+d.python > most {
		return stockError("Required executor memory (%d MB), offHeap memory (%d) MB, overhead (%d MB), and PySpark memory (%d MB) "+above,
			d.executor.heap, d.offHeap, d.executor.overhead, d.python, most)
	}
	total := d.driver.heap + d.driver.overhead
	if total > most {
		return stockError("Required AM memory (%d+%d MB) "+above, d.driver.heap, d.driver.overhead, most)
	}
	j.Log.Info(sparkLogger, "Will allocate AM container, with %d MB memory including %d MB overhead", total, d.driver.overhead)
	return nil
}

// capability is the Resource of the ApplicationMaster's container.
func (j *job) capability() wire.Message {
	total, cores := j.demand.driver.heap+j.demand.driver.overhead, int64(j.demand.cores)
	amounts := map[string]amount{"memory-mb": {total, "Mi"}, "vcores": {count: cores}}
	for _, name := range j.hadoop.List("yarn.resource-types") {
		amounts[name] = amount{unit: j.hadoop.Get("yarn.resource-types."+name+".units", "")}
	}
	// Stock asks only for the types that it has heard of. The ResourceManager passes over the others itself.
	askAnyway := j.hadoop.Bool("yarn.client.load.resource-types.from-server", false)
	for name, asked := range j.demand.custom {
		if _, known := amounts[name]; known || askAnyway {
			amounts[name] = asked
		} else {
			j.Log.Warn("ResourceRequestHelper", "YARN doesn't know about resource %s: yarn.resource-types does not list it", name)
		}
	}
	resource := wire.Message(nil).Int(1, total).Int(2, cores)
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		const countable = 0
		resource = resource.Bytes(3, wire.Message(nil).Text(1, name).Int(2, amounts[name].count).Text(3, amounts[name].unit).Int(4, countable))
	}
	return resource
}

// scheduling is the ApplicationSubmissionContext without its container.
func (j *job) scheduling() wire.Message {
	settings := j.settings
	has := func(key string) bool { _, ok := j.conf[key]; return ok }
	priority := func(n int) wire.Message { return wire.Message(nil).Int(1, int64(n)) }
	name, ok := j.conf["spark.app.name"]
	if !ok {
		name = "Spark"
	}
	m := wire.Message(nil).Bytes(1, j.id.encode()).Text(2, name).Text(3, settings.String("spark.yarn.queue", "default")).
		Bool(7, false).Text(10, settings.String("spark.yarn.applicationType", "SPARK"))
	if key := "spark.yarn.priority"; has(key) {
		m = m.Bytes(4, priority(settings.Int(key, 0)))
	}
	if key := "spark.yarn.maxAppAttempts"; has(key) {
		m = m.Int(8, int64(settings.Int(key, 0)))
	}
	for _, tag := range distinct(j.tags()) {
		m = m.Text(12, tag)
	}
	if key := "spark.yarn.am.attemptFailuresValidityInterval"; has(key) {
		m = m.Int(13, settings.Duration(key, 0, time.Millisecond).Milliseconds())
	}
	if include, ok := settings.Lookup("spark.yarn.rolledLog.includePattern"); ok {
		logs := wire.Message(nil).Text(3, include)
		if exclude, ok := settings.Lookup("spark.yarn.rolledLog.excludePattern"); ok {
			logs = logs.Text(4, exclude)
		}
		m = m.Bytes(14, logs)
	}
	if label, ok := settings.Lookup("spark.yarn.am.nodeLabelExpression"); ok {
		return m.Bytes(17, wire.Message(nil).Bytes(1, priority(0)).Text(2, "*").Bytes(3, j.capability()).Int(4, 1).Text(6, label))
	}
	return m.Bytes(9, j.capability())
}

// tags are in lower case, as Hadoop's client makes them.
func (j *job) tags() []string {
	return sparkconf.SplitList(strings.ToLower(j.settings.String("spark.yarn.tags", "")))
}
