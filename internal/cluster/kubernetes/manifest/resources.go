package manifest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubetypes"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/launcher"
)

func (b *builder) resources() error {
	memory, err := b.memory()
	if err != nil {
		return err
	}
	requests := map[string]string{"memory": memory, "cpu": strconv.Itoa(b.conf.Int("spark.driver.cores", 1))}
	limits := map[string]string{"memory": memory}
	b.container.Resources = kubetypes.Resources{Requests: requests, Limits: limits}
	for key, list := range map[string]map[string]string{
		"spark.kubernetes.driver.request.cores": requests,
		"spark.kubernetes.driver.limit.cores":   limits,
	} {
		if text, ok := b.conf.Lookup(key); ok {
			if list["cpu"], err = quantity(key, text); err != nil {
				return err
			}
		}
	}
	return b.devices(limits)
}

// memory is the heap and its overhead.
func (b *builder) memory() (string, error) {
	const key = "spark.kubernetes.memoryOverheadFactor"
	factor := 0.4
	if b.app.Language == launcher.Java {
		factor = sparkconf.DefaultOverheadFactor
	}
	if factor = b.conf.Float(key, factor); !(factor >= 0) {
		return "", fmt.Errorf("%s must not be negative", key)
	}
	b.properties[key] = javaDouble(factor) // For the executors.
	return strconv.FormatInt(b.conf.DriverMemory(b.Host.Version, factor).Total(), 10) + "Mi", nil
}

// devices adds GPUs and the like, which Kubernetes takes as limits only.
func (b *builder) devices(limits map[string]string) error {
	const prefix = "spark.driver.resource."
	settings := b.conf.Prefixed(prefix)
	for _, key := range sortedKeys(settings) {
		name, _, _ := strings.Cut(key, ".")
		if _, ok := settings[name+".amount"]; !ok {
			return fmt.Errorf("You must specify an amount for %s", name)
		}
		amount := b.conf.Int(prefix+name+".amount", 0)
		if amount <= 0 {
			continue
		}
		vendor, ok := settings[name+".vendor"]
		if !ok {
			return fmt.Errorf("Resource: %s was requested, but vendor was not specified.", name)
		}
		limits[vendor+"/"+name] = strconv.Itoa(amount)
	}
	return nil
}

// javaDouble writes a number as Java does in the range that a factor has.
func javaDouble(f float64) string {
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
