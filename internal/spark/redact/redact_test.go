package redact

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func starred(text string) string { return strings.ReplaceAll(text, Mask, "*") }

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"https://ann:pw@host/a":                    "https://ann:*@host/a",
		"https://ann@example.com:pw@host":          "https://ann@example.com:*@host",
		"s3a://KEY:SE/CRET@bucket/a.jar":           "s3a://KEY:*@bucket/a.jar",
		"https://u:p@ss/word@host":                 "https://u:*@host",
		"https://TOKEN@host:8443/x":                "https://*@host:8443/x",
		"k8s://https://u:p@h:1":                    "k8s://https://u:*@h:1",
		"http://u:p@a/x.jar,http://v:q@b/y.jar":    "http://u:*@a/x.jar,http://v:*@b/y.jar",
		`Get "https://h/a?token=x&page=2": EOF`:    `Get "https://h/a?token=*&page=2": EOF`,
		"https://h/a?sv=1&sig=x%2F":                "https://h/a?sv=1&sig=*",
		"jdbc:sqlserver://h;user=a;pwd=x;ssl=true": "jdbc:sqlserver://h;user=a;pwd=*;ssl=true",
		"-Xmx1g -Ddb.password=a&b -Dc=d":           "-Xmx1g -Ddb.password=* -Dc=d",
		`-Dsecret="a \" b" c`:                      `-Dsecret="*" c`,
		`{"password": "x", "user": "ann"}`:         `{"password": "*", "user": "ann"}`,
		`"{\"password\":\"x\"}"`:                   `"{\"password\":\"*\"}"`,
		`AuthInfo{Token:"x", Username:"ann"}`:      `AuthInfo{Token:"*", Username:"ann"}`,

		"abfss://container@account.dfs.core.windows.net/a": "",
		"kms://https@h1;h2:9494/kms":                       "",
		"hdfs://nn:8020/user/ann@EXAMPLE.COM/a":            "",
		"https://[::1]/@scope/a file:///a@b":               "",
		"client token: N/A":                                "",
		"submission ID secret-team:token-refresh-driver":   "",
		"getting a delegation token: permission denied":    "",
	} {
		if want == "" {
			want = text
		}
		r := &Redactor{}
		if got := r.Text(text); starred(got) != want || r.Text(got) != got {
			t.Errorf("%s\nbecomes %s\nthen    %s\nwant    %s", text, starred(got), starred(r.Text(got)), want)
		}
	}
}

func TestWords(t *testing.T) {
	words := []string{
		"--password", "a", "--token=b", "--secret", "--conf", "spark.a.password=c", "spark.b=d", `{"password":"e"}`,
		"login --password f; run", "spark.db.password:g", "tokenize.py", "--api-key", "-h", "https://h/?a=b&token=i",
	}
	want := []string{
		"--password", "*", "--token=*", "--secret", "--conf", "spark.a.password=*", "spark.b=d", `{"password":"*"}`,
		"login --password * run", "spark.db.password:*", "tokenize.py", "--api-key", "*", "https://h/?a=b&token=*",
	}
	got := New(nil).Words(words)
	for i := range got {
		got[i] = starred(got[i])
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestLearnedSecretsGoWhereverTheyStand(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		secret := "S3"
		for range 6 + random.IntN(20) {
			secret += string([]rune(`abZ09/+=%&"\é`)[random.IntN(13)])
		}
		for _, in := range []Input{
			{Conf: map[string]string{"spark.a.password": secret}},
			{Conf: map[string]string{"spark.redaction.regex": "(?i)mine", "spark.MINE": secret}},
			{Conf: map[string]string{"spark.driver.extraJavaOptions": "-Da=b -Dx.token=" + secret + " -Dc=d"}},
			{Vars: map[string]string{"DB_PASSWORD": secret}},
			{Vars: map[string]string{"HTTPS_PROXY": "http://ann:" + secret + "@proxy"}},
			{Words: []string{"job.py", "--password", secret}},
		} {
			r := &Redactor{}
			r.Learn(in)
			if got := r.Text(fmt.Sprintf("a %s b %[1]q c %s", secret, url.QueryEscape(secret))); starred(got) != `a * b "*" c *` {
				t.Fatalf("%+v: %s", in, got)
			}
		}
	}
}

func TestWhatCallersParseStays(t *testing.T) {
	r := &Redactor{}
	r.Learn(Input{
		Conf:   map[string]string{"spark.a.password": "spark", "spark.b.password": "team-1", "spark.c.oauthTokenFile": "/run/file-1", "spark.d.token.ttl": "179812"},
		Vars:   map[string]string{"TOKENIZERS_PARALLELISM": "false"},
		Public: []string{"team-1"},
	})
	const line = "spark-app-selector -> spark-1, submission ID team-1:a-driver application_179812_1 false /run/file-1"
	if got := r.Text(line); got != line {
		t.Error(got)
	}
}

func TestErrorKeepsItsChain(t *testing.T) {
	err := New(nil).Error(fmt.Errorf("http://a:b@c: %w", fs.ErrNotExist))
	if !errors.Is(err, fs.ErrNotExist) || starred(err.Error()) != "http://a:*@c: file does not exist" {
		t.Error(err)
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"a://b:c@d", `token="\`, "password:", "://@", "--secret ", `token:\"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := &Redactor{}
		r.Learn(Input{Words: []string{text}})
		r.Hide("Planted-1")
		if got := r.Words([]string{text + " Planted-1"})[0]; strings.Contains(got, "Planted-1") {
			t.Error(got)
		}
	})
}
