package diag

import (
	"regexp"
	"sync"
)

// scanned matches the text that Airflow, Livy, Kyuubi and the Spark operator
// look for in spark-submit's output, split where a break defeats the match.
var scanned = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(application)([0-9_])|(driver)(-[0-9-])|([eE]xit code|pod name|(?i:exception))(:)|(driver)(State)|(version)( )|(code)(=409)|(?i:(exception)( in thread))|(submission)(Id)`)
})

// EscapeForLogScrapers makes a hint safe to print. A hint quotes the user's words, and a
// caller must not take one of them for an id or an exit status. A backslash
// breaks the match and means nothing to a shell.
func EscapeForLogScrapers(text string) string {
	return scanned().ReplaceAllString(text, `$1$3$5$7$9$11$13$15\$2$4$6$8$10$12$14$16`)
}
