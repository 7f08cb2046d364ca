package hadoop_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// wantAnswersOfHadoop puts questions, each a verb and a path, to Hadoop's client and to ours.
func wantAnswersOfHadoop(t *testing.T, host *env.Host, questions ...string) (answers []string) {
	t.Helper()
	oracle := lab.Jar(t, lab.Spark(t, lab.Releases()[0])+"/jars/*", filepath.Join(lab.Root(), "conformance/hadoop/testdata/FileSystemOracle.java"))
	args := slices.Concat(lab.QuickJVM, strings.Fields(host.Vars["SPARK_SUBMIT_OPTS"]),
		[]string{"-cp", oracle + ":" + host.Vars["HADOOP_CONF_DIR"] + ":" + host.Home + "/jars/*", "FileSystemOracle"}, questions)
	result := lab.Run(t, lab.Command(host.Vars, lab.Need(t, "java", "install a JDK, release 17"), args...))
	if answers = strings.Split(strings.TrimSuffix(result.Stdout, "\n"), "\n"); len(answers) != len(questions) {
		t.Fatalf("the oracle failed:\n%s%s", result.Stdout, result.Stderr)
	}
	files := connect(t, host, nil)
	for i, question := range questions {
		verb, text, _ := strings.Cut(question, " ")
		words, err := ourAnswer(t, files, verb, storage.ParsePath(text))
		if slices.Sort(words); err != nil {
			words = []string{"error"}
		}
		if got := strings.Join(words, " "); got != answers[i] {
			t.Errorf("%s: got %q, %v; Hadoop has %q\n%s", question, got, err, answers[i], result.Stderr)
		}
	}
	return answers
}

func ourAnswer(t *testing.T, files *storage.FS, verb string, p storage.Path) (words []string, err error) {
	switch verb {
	case "home":
		return []string{files.Home(p).String()}, nil
	case "resolve":
		target, err := files.Resolve(p)
		return []string{target.String()}, err
	case "glob":
		matches, err := files.Glob(t.Context(), p)
		return strings.Fields(pathsOf(matches)), err
	}
	credentials, err := files.Credentials(t.Context(), "hadoop", p)
	for alias, token := range credentials.Tokens {
		words = append(words, alias+"|"+token.Kind+"|"+token.Service)
	}
	for alias, secret := range credentials.Secrets {
		words = append(words, alias+"="+string(secret))
	}
	return words, err
}

func TestViewFSEqualsHadoops(t *testing.T) {
	t.Parallel()
	for _, version := range lab.Ends() {
		t.Run(version, func(t *testing.T) { viewFSEqualsHadoops(t, newHost(t, version)) })
	}
}

func viewFSEqualsHadoops(t *testing.T, host *env.Host) {
	for _, name := range []string{"homes/alice/a.jar", "libs/b.jar", "libs/old/c.jar", "newer/d.jar", "rest/e.jar", "rest/shared/f.jar"} {
		lab.WriteFile(t, filepath.Join(host.Dir, name), "")
	}
	const table = "fs.viewfs.mounttable."
	local := "file://" + host.Dir
	host.Vars["HADOOP_USER_NAME"] = "alice"
	host.Vars["HADOOP_CONF_DIR"] = lab.HadoopConf(t, properties{
		"fs.defaultFS": "viewfs://site",
		"hadoop.user.group.static.mapping.overrides": "alice=staff",
		table + "site.link./user":                    local + "/homes",
		table + "site.link./shared/libs":             local + "/libs",
		table + "site.linkFallback":                  local + "/rest",
		table + "nested.link./libs":                  local + "/libs",
		table + "nested.link./libs/new":              local + "/newer",
		table + "nested.linkFallback":                local + "/rest",
		table + "default.link./a/b":                  local + "/libs/",
		table + "default.homedir":                    "/a/b",
		table + "whole.linkMergeSlash":               local + "/libs",
		table + "strict.link./x/y":                   local + "/libs",
	})
	wantAnswersOfHadoop(t, host,
		"home /", "home viewfs://default/",
		"resolve /user/alice", "resolve a.jar", "resolve /shared/libs", "resolve /shared/libs/old",
		"resolve viewfs://nested/libs/new/d.jar", "resolve viewfs://nested/libs/old", "glob viewfs://nested/libs/*.jar",
		"glob viewfs://nested/*", "glob viewfs://nested/*/*/*.jar",
		"resolve /e.jar", "resolve /shared/f.jar", "resolve viewfs://whole/old", "resolve viewfs://default/a/b/b.jar",
		"glob /*", "glob /shared/*", "glob /shared/libs/*.jar", "glob /*/*/*.jar", "glob *.jar", "glob /absent/*",
		"glob viewfs://strict/*", "glob viewfs://strict/*/*/*", "glob viewfs://strict/*/y/*", "glob viewfs://strict/absent/*", "glob viewfs://whole/*", "glob viewfs://empty/*",
	)

	host.Vars["HADOOP_CONF_DIR"] = lab.HadoopConf(t, properties{
		table + "nested.mount.point.supported": "false",
		table + "nested.link./libs":            local + "/libs",
		table + "nested.link./libs/new":        local + "/newer",
	})
	wantAnswersOfHadoop(t, host, "resolve viewfs://nested/libs/new/d.jar")
}

func TestViewFS(t *testing.T) {
	t.Parallel()
	const link = "spark.hadoop.fs.viewfs.mounttable.site.link."
	target := t.TempDir()
	files := connect(t, bareHost(t), properties{link + "/a/b": "file://" + target, link + "/other": "oss://bucket/"})
	mount := storage.ParsePath("viewfs://site/a/b")
	contract(t, files, mount)

	for _, p := range []storage.Path{mount, mount.Parent()} {
		if _, err := files.RemoveAll(t.Context(), p); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("removing %s: %v", p, err)
		}
	}
	if got := lab.ReadFile(t, filepath.Join(target, "files/plain")); got != "after Close" {
		t.Errorf("the target holds %q", got)
	}
	wantError(t, folder{files, mount.Parent()}.put(t.Context(), "beside", ""), "no file system is mounted")
	check(t, files.Check(mount))
	wantRefusal(t, files.Check(storage.ParsePath("viewfs://site/other/a")), "oss:")
	wantRefusal(t, files.CheckToken(mount), "oss:")
}

// fetchesTokensAsHadoop mounts two clusters, of which only the other has a KMS.
func fetchesTokensAsHadoop(t *testing.T, h, other *lab.Hadoop, kms *lab.TokenServer, alice properties) {
	const table = "fs.viewfs.mounttable.site."
	mounts := properties{
		"fs.defaultFS": "viewfs://site", table + "link./user": h.FS + "/user", table + "link./tmp": h.FS + "/tmp",
		table + "link./local": "file://" + t.TempDir(), table + "linkFallback": other.FS + "/",
	}
	maps.Copy(mounts, kms.Site)
	delete(mounts, keyProvider) // Only the second NameNode knows it.
	home := client(t, h, alice, mounts)
	for i := range 3 {
		check(t, home.put(t.Context(), fmt.Sprint("libs/", i, ".jar"), "text"))
	}
	host := newHost(t, lab.Newest())
	host.Vars = h.Vars(t, host.Home)
	host.Vars["HADOOP_CONF_DIR"] = h.Conf(t, mounts)
	maps.Copy(host.Vars, alice)
	answers := wantAnswersOfHadoop(t, host, "tokens /", "tokens "+other.FS+"/", "tokens file:/", "resolve libs", "glob libs/[01].jar", "glob "+h.FS+"/user/*/libs/*")
	if got := strings.Count(answers[0], "HDFS_DELEGATION_TOKEN"); got != 2 || !strings.Contains(answers[0], "kms-dt") {
		t.Errorf("a viewfs over two clusters has the tokens %s", answers[0])
	}

	// A client that names the KMS itself keeps the token under another alias.
	host.Vars["HADOOP_CONF_DIR"] = other.ConfDir
	wantAnswersOfHadoop(t, host, "tokens /")
}
