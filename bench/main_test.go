package bench

import (
	"flag"
	"log"
	"os"
	"testing"
)

var chartPath = flag.String("chart", "", "write a chart to this SVG file")

func TestMain(m *testing.M) {
	m.Run()
	Report(os.Stdout)
	if *chartPath != "" {
		if err := os.WriteFile(*chartPath, []byte(Chart()), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
