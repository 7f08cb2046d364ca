package hadoop_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func TestShortNamesEqualHadoops(t *testing.T) {
	t.Parallel()
	host := newHost(t, lab.Newest())
	krb5 := lab.WriteFile(t, filepath.Join(t.TempDir(), "krb5.conf"), "[libdefaults]\ndefault_realm = HOME.TEST\n")
	host.Vars["SPARK_SUBMIT_OPTS"] = "-Djava.security.krb5.conf=" + krb5
	const rules = "hadoop.security.auth_to_local"
	var dirs []string
	var questions []properties
	for _, settings := range []properties{
		{"hadoop.security.authentication": "simple"},
		{},
		{rules + ".mechanism": "MIT"},
		{rules: "\n RULE:[2:$1@$0](nn@.*TEST)s/.*/hdfs/\n RULE:[1:$1@$0](.*@OTHER\\.TEST)s/@.*//L\n DEFAULT\n"},
		{rules: `RULE:[1:$1@$0](.*@\QOTHER.TEST\E$)s/@\QOTHER.TEST\E$//RULE:[2:$2-$1]s/(\w)\.(\w)/$2_$1/g/L`},
		{rules: `RULE:[1:$1]s/[aeiou]/\$/ RULE:[2:$1/$2]`},
		{rules: `RULE:[1:$1@$0]`, rules + ".mechanism": "mit"},
	} {
		for _, principal := range []string{"alice", "alice@HOME.TEST", "Bob.Jones@OTHER.TEST", "nn/a.b.c@HOME.TEST", "Svc/Host.x@OTHER.TEST"} {
			q := properties{"hadoop.security.authentication": "kerberos", "principal": principal}
			for key, value := range settings {
				q[key] = value
			}
			dirs, questions = append(dirs, question(t, q)), append(questions, q)
		}
	}
	for i, answer := range ask(t, host, "name", dirs...) {
		spark := properties{}
		for key, value := range questions[i] {
			spark["spark.hadoop."+key] = value
		}
		short, err := hadoop.ShortName(must(hadoop.Load(host, lab.Properties(host), spark))(t), questions[i]["principal"], "HOME.TEST")
		if short != answer["short"] || (err != nil) != strings.Contains(answer["error"], "NoMatchingRule") {
			t.Errorf("%v: got %q, %v; Hadoop has %v", questions[i], short, err, answer)
		}
	}
}

func TestHadoopReadsOurWritablesAndWeReadItsTokens(t *testing.T) {
	t.Parallel()
	host := newHost(t, lab.Newest())
	credentials := hadoop.Credentials{Secrets: map[string][]byte{"sécret": bytes.Repeat([]byte{0xff}, 70000)}}.With(
		hadoop.Token{Identifier: bytes.Repeat([]byte{1}, 127), Password: bytes.Repeat([]byte{2}, 128), Kind: "A", Service: "ha-hdfs:lab"},
		hadoop.Token{Identifier: bytes.Repeat([]byte{3}, 255), Password: bytes.Repeat([]byte{4}, 256), Kind: "B", Service: "127.0.0.1:8020"},
	)
	settings := properties{"a": "é🔥", "long": strings.Repeat("x", 300), "empty": ""}
	dir := question(t, nil)
	lab.WriteFile(t, filepath.Join(dir, "tokens"), string(credentials.Bytes()))
	lab.WriteFile(t, filepath.Join(dir, "properties"), string(hadoop.Writable(settings)))
	if diff := cmp.Diff(settings, ask(t, host, "writables", dir)[0]); diff != "" {
		t.Fatalf("properties (-sent +read):\n%s", diff)
	}
	for _, format := range []string{"WRITABLE", "PROTOBUF"} {
		host.Vars["HADOOP_TOKEN_FILE_LOCATION"] = filepath.Join(dir, format)
		user := must(hadoop.LogIn(host, must(hadoop.Load(host, lab.Properties(host), nil))(t), hadoop.Identity{}))(t)
		if !cmp.Equal(credentials, user.Credentials) {
			t.Errorf("%s: the tokens changed on their way through Hadoop", format)
		}
		content := []byte(lab.ReadFile(t, filepath.Join(dir, format)))
		for size := 0; size < len(content); size += 1 + size/20 {
			if _, err := hadoop.ParseCredentials(content[:size]); err == nil {
				t.Errorf("%s: the first %d bytes pass for a token file", format, size)
			}
		}
	}
}
