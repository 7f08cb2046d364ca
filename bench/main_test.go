package bench

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	m.Run()
	Report(os.Stdout)
}
