package javahash

import (
	"strings"
	"testing"
)

// The orders are those that OpenJDK 17 printed. Aa and BB have one hash.
func TestOrder(t *testing.T) {
	for inserted, want := range map[string]string{
		"spark.master spark.app.name spark.driver.memory spark.é Aa BB": "Aa BB spark.master spark.driver.memory spark.app.name spark.é",
		"BB Aa":                                  "BB Aa",
		"k1 k2 k3 k4 k5 k6 k7 k8 k9 k10 k11 k12": "k1 k2 k3 k4 k5 k11 k6 k10 k7 k8 k12 k9",
		"k1 k2 k3 k4 k5 k6 k7 k8 k9 k10 k11 k12 🚀": "k1 k2 k3 k4 k5 k11 k6 k10 k7 k8 k12 k9 🚀",
	} {
		if got := strings.Join(Order(strings.Fields(inserted)), " "); got != want {
			t.Errorf("%s: got %s, want %s", inserted, got, want)
		}
	}
}
