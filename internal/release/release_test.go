package release

import "testing"

func TestTraits(t *testing.T) {
	trait := since("4.0.1", "3.5.7").until("4.10.0")
	for version, want := range map[string]bool{
		"3.4.9": false, "3.5.6": false, "3.5.7": true, "3.5.10": true, "4.0.0": false, "4.0.1": true, "4.9.0-amzn-1": true, "4.10.0": false, "": false,
	} {
		if trait.In(version) != want {
			t.Errorf("In(%q) is not %t", version, want)
		}
	}
	for version, want := range map[string]bool{"3.5.99": true, "3.4.4": false, "4.0.0-preview2": false, "3.5.1.7.3.1.0-197": false, "4.1": false} {
		if Known(version) != want {
			t.Errorf("Known(%q) is not %t", version, want)
		}
	}
}
