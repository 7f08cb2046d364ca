package sample

import (
	"os"
	"testing"
)

func TestQuick(t *testing.T)   { t.Log("chatter") }
func TestQuicker(t *testing.T) {}
func TestNeedy(t *testing.T)   { t.Skip("missing zsh: install zsh") }

func TestCluster(t *testing.T) {
	t.Run("one more", func(*testing.T) {})
	t.Run("jobs", func(t *testing.T) {
		for _, name := range []string{"Java/3.5", "Java/4.3", "Java/4.3.1", "Python/4.3"} {
			t.Run(name, func(*testing.T) {})
		}
	})
}

func TestFails(t *testing.T) {
	t.Log("last words")
	switch os.Getenv("SAMPLE_FAILURE") {
	case "error":
		t.Fail()
	case "exit":
		os.Exit(3)
	case "hang":
		select {}
	}
}
