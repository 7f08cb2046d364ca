package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/spark/redact"
	"github.com/firesteel-spark/firesteel/internal/submit"
	"github.com/firesteel-spark/firesteel/launcher"
)

// dryRun shows what run would do.
func (in invocation) dryRun(a *args.Arguments, choice *submit.Choice) int {
	in.warnIgnored(a)
	redactor := redact.New(args.Texts(a.Conf))
	var words []string
	if choice.Route == submit.Native {
		defer choice.Client.Close()
	} else {
		command, err := in.command(a, choice)
		if err != nil {
			return in.fail(err)
		}
		words = redactor.Words(commandWords(a, withArchive(a, choice, command)))
	}
	if a.Firesteel.JSON {
		return in.fail(printJSON(in.stdout, choice, words, redactor))
	}
	w := bufio.NewWriter(in.stdout)
	defer w.Flush()
	if a.Profiled() {
		report(w, a, choice.Plan)
		printOrigins(w, a, choice.Plan, redactor)
	}
	fmt.Fprintf(w, "\nRoute: %s (%s)\n", choice.Route, redact.URLs(choice.Reason))
	if choice.Plan != nil && choice.Plan.Incomplete != "" {
		fmt.Fprintf(w, "The plan will change when it runs: %s\n", redact.URLs(choice.Plan.Incomplete))
	}
	if words != nil {
		fmt.Fprintf(w, "Command:\n%s\n", shellQuote(words))
	}
	if renderer, ok := choice.Prepared.(cluster.Renderer); ok {
		fmt.Fprintln(w, "Manifests:")
		for _, object := range renderer.Render(true) {
			text, err := yaml.Marshal(object)
			if err != nil {
				return in.fail(err)
			}
			fmt.Fprintf(w, "---\n%s", text)
		}
	}
	return 0
}

// commandWords puts the variables that a command adds in front of it, as env takes them.
func commandWords(a *args.Arguments, command *launcher.Command) []string {
	var added []string
	for _, name := range slices.Sorted(maps.Keys(command.Env)) {
		if old, ok := a.Host.Vars[name]; !ok || old != command.Env[name] {
			added = append(added, name+"="+command.Env[name])
		}
	}
	if added == nil {
		return command.Args
	}
	return slices.Concat([]string{"env"}, added, command.Args)
}

func shellQuote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%") != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// printOrigins shows where each setting came from, and what it overrode.
func printOrigins(w io.Writer, a *args.Arguments, plan *launcher.Plan, redactor *redact.Redactor) {
	values := maps.Clone(a.Conf)
	for key, option := range a.Options {
		if plan == nil || plan.Origins[key] == option.Origin {
			values[key] = option
		}
	}
	if plan != nil {
		for key, origin := range plan.Origins {
			if values[key].Origin != origin {
				values[key] = args.Value{Origin: origin}
			}
		}
	}
	for key, value := range a.Firesteel.Keys {
		values["spark.firesteel."+key] = value
	}
	fmt.Fprintln(w, "\nOrigins:")
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(w, "  %s: %s\n", key, values[key].Origin)
		for old := values[key].Overrode; old != nil; old = old.Overrode {
			fmt.Fprintf(w, "    overrode %s from %s\n", redactor.Value(key, old.Text), old.Origin)
		}
	}
}

func printJSON(w io.Writer, choice *submit.Choice, command []string, redactor *redact.Redactor) error {
	plan := choice.Plan
	if plan == nil {
		plan = &launcher.Plan{Origins: map[string]string{}}
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		MainClass string            `json:"mainClass"`
		Args      []string          `json:"args"`
		Classpath []string          `json:"classpath"`
		Conf      map[string]string `json:"conf"`
		Origins   map[string]string `json:"origins"`
		Route     string            `json:"route"`
		Reason    string            `json:"reason"`
		Command   []string          `json:"command,omitempty"`
	}{
		plan.MainClass, redactArgs(redactor, plan.Args), redactor.Words(plan.Classpath), redactor.Map(plan.Conf), plan.Origins,
		choice.Route, redact.URLs(choice.Reason), command,
	})
}
