package sparkconf

import (
	"fmt"
	"strings"
	"testing"
)

func TestReferences(t *testing.T) {
	conf := map[string]string{
		"a": "${b}/${env:HOME}/${unset}/${", "b": "B", "spaced": "${no end ${b}", "loop": "x${loop}", "bomb0": "", "chain0": "end",
		"long": strings.Repeat("x", 900<<10), "wide": strings.Repeat("${long}", 999), "many": strings.Repeat("${b}", 5000),
	}
	for i := range 2000 {
		conf[fmt.Sprint("bomb", i+1)] = fmt.Sprintf("${bomb%d}${bomb%[1]d}", i)
		conf[fmt.Sprint("chain", i+1)] = fmt.Sprintf("${chain%d}", i)
	}
	for key, want := range map[string]string{
		"a": "B//home/${unset}/${", "spaced": "${no end B", "many": strings.Repeat("B", 5000), "chain900": "end",
		"loop":      "loop: circular reference: loop",
		"wide":      "wide: ${} references expand to more than the limit of 16 MiB",
		"bomb64":    "bomb64: ${} references expand to more than the limit of 16 MiB",
		"chain2000": "chain2000: ${} references are nested more than 1000 deep",
	} {
		r := New(conf, map[string]string{"HOME": "/home"})
		got := r.String(key, "")
		if r.Err() != nil {
			got = r.Err().Error()
		}
		if got != want {
			t.Errorf("%s: got %.80q, want %.80q", key, got, want)
		}
	}
}

func TestLimitCoversAllKeys(t *testing.T) {
	conf := map[string]string{"long": strings.Repeat("x", 1<<20)}
	for i := range 17 {
		conf[fmt.Sprint(i)] = "${long}"
	}
	r := New(conf, nil)
	for i := range 32 {
		r.String(fmt.Sprint(i%16), "")
	}
	if r.Err() != nil {
		t.Fatalf("reading 16 MiB twice: %v", r.Err())
	}
	if r.String("16", ""); r.Err() == nil {
		t.Error("the 17th MiB was expanded")
	}
}

func TestMemory(t *testing.T) {
	for _, c := range []struct {
		version, settings string
		driver, executor  Memory
		err               string
	}{
		{"4.3.0", "", Memory{Heap: 1024, Overhead: 384}, Memory{Heap: 1024, Overhead: 384}, ""},
		{"4.3.0", "driver.memory=10g executor.memory=8192 executor.memoryOverheadFactor=0.5f", Memory{Heap: 10240, Overhead: 1024}, Memory{Heap: 8192, Overhead: 4096}, ""},
		{"4.3.0", "driver.minMemoryOverhead=1g yarn.executor.memoryOverhead=7", Memory{Heap: 1024, Overhead: 1024}, Memory{Heap: 1024, Overhead: 7}, ""},
		{"3.5.1", "driver.minMemoryOverhead=1g", Memory{Heap: 1024, Overhead: 384}, Memory{Heap: 1024, Overhead: 384}, ""},
		{"4.3.0", "memory.offHeap.enabled=true memory.offHeap.size=2g executor.pyspark.memory=3", Memory{Heap: 1024, Overhead: 384}, Memory{1024, 384, 2048, 3}, ""},
		{version: "4.3.0", settings: "memory.offHeap.enabled=true memory.offHeap.size=1000", err: "at least 1MiB"},
		{version: "4.3.0", settings: "driver.memoryOverheadFactor=0", err: "must be greater than 0"},
	} {
		conf := map[string]string{}
		for setting := range strings.FieldsSeq(c.settings) {
			key, value, _ := strings.Cut(setting, "=")
			conf["spark."+key] = value
		}
		r := New(conf, nil)
		driver, executor := r.DriverMemory(c.version, DefaultOverheadFactor), r.ExecutorMemory(c.version, DefaultOverheadFactor, true)
		if c.err != "" && !strings.Contains(fmt.Sprint(r.Err()), c.err) || c.err == "" && (r.Err() != nil || driver != c.driver || executor != c.executor) {
			t.Errorf("%s: got %v, %v, %v", c.settings, driver, executor, r.Err())
		}
	}
}
