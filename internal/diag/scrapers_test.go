package diag

import (
	"regexp"
	"testing"
)

func TestEscapeForLogScrapers(t *testing.T) {
	// These are the callers' own patterns.
	for text, pattern := range map[string]string{
		"application_name": `application[0-9_]+`, "my-driver-1.jar": `driver-[0-9\-]+`, "Exit code: 3": `[eE]xit code: (\d+)`,
		"pod name: a-1-driver": `pod name: `, "driverState": `driverState`, "submissionId": `submissionId`, "version 2": `version (.*)`,
		"code=409": `code=409`, "IOException: x": `(?i)Exception:`, "EXCEPTION IN THREAD": `(?i)Exception in thread`,
	} {
		if scan := regexp.MustCompile(pattern); !scan.MatchString(text) || scan.MatchString(EscapeForLogScrapers(text)) {
			t.Errorf("%q becomes %q, for the pattern %s", text, EscapeForLogScrapers(text), pattern)
		}
	}
	if plain := "set spark.firesteel.sparkVersion or --driver-memory"; EscapeForLogScrapers(plain) != plain {
		t.Errorf("%q becomes %q", plain, EscapeForLogScrapers(plain))
	}
}
