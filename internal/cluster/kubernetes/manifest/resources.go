package manifest

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/launcher"
)

func (b *builder) resources() error {
	memory, err := b.memory()
	if err != nil {
		return err
	}
	cores := resource.NewQuantity(int64(b.conf.Int("spark.driver.cores", 1)), resource.DecimalSI)
	requests := corev1.ResourceList{corev1.ResourceMemory: memory, corev1.ResourceCPU: *cores}
	limits := corev1.ResourceList{corev1.ResourceMemory: memory}
	b.container.Resources = corev1.ResourceRequirements{Requests: requests, Limits: limits}
	for key, list := range map[string]corev1.ResourceList{
		"spark.kubernetes.driver.request.cores": requests,
		"spark.kubernetes.driver.limit.cores":   limits,
	} {
		if text, ok := b.conf.Lookup(key); ok {
			if list[corev1.ResourceCPU], err = quantity(key, text); err != nil {
				return err
			}
		}
	}
	return b.devices(limits)
}

// memory is the heap and its overhead.
func (b *builder) memory() (resource.Quantity, error) {
	const sharedKey, driverKey = "spark.kubernetes.memoryOverheadFactor", "spark.driver.memoryOverheadFactor"
	factor := 0.4
	if b.app.Language == launcher.Java {
		factor = 0.1
	}
	if factor = b.conf.Float(sharedKey, factor); !(factor >= 0) {
		return resource.Quantity{}, fmt.Errorf("%s must not be negative", sharedKey)
	}
	b.properties[sharedKey] = javaDouble(factor) // For the executors.
	if _, ok := b.raw(driverKey); ok {
		if factor = b.conf.Float(driverKey, factor); !(factor > 0) {
			return resource.Quantity{}, fmt.Errorf("%s must be greater than 0", driverKey)
		}
	}
	least := int64(384)
	if b.has(release.PodMinOverhead) {
		least = b.conf.Size("spark.driver.minMemoryOverhead", least, sparkconf.MiB)
	}
	heap := b.conf.Size("spark.driver.memory", 1024, sparkconf.MiB)
	overhead := max(int64(min(factor*float64(heap), math.MaxInt32)), least)
	overhead = b.conf.Size("spark.driver.memoryOverhead", overhead, sparkconf.MiB)
	return quantity("spark.driver.memory", strconv.FormatInt(heap+overhead, 10)+"Mi")
}

// devices adds GPUs and the like, which Kubernetes takes as limits only.
func (b *builder) devices(limits corev1.ResourceList) error {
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
		limits[corev1.ResourceName(vendor+"/"+name)] = *resource.NewQuantity(int64(amount), resource.DecimalSI)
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
