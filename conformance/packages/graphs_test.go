package packages

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

const pom = "<packaging>pom</packaging>"

var needs = lab.Dependencies

func managed(dependencies ...string) string {
	return "<dependencyManagement>" + needs(dependencies...) + "</dependencyManagement>"
}

func parent(coordinate string) string { return "<parent>" + lab.Identity(coordinate) + "</parent>" }

func relocated(to string) string {
	return "<distributionManagement><relocation>" + lab.Identity(to) + "</relocation></distributionManagement>"
}

func properties(pairs ...string) string {
	xml := ""
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		xml += fmt.Sprintf("<%s>%s</%s>", name, value, name)
	}
	return "<properties>" + xml + "</properties>"
}

// profiles makes one profile for each activation, which needs a module of its own.
func profiles(r *lab.Repository, activations ...string) string {
	xml := ""
	for i, activation := range activations {
		coordinate := fmt.Sprintf("g:profile%d:1", i)
		r.Add(coordinate)
		xml += "<profile><activation>" + activation + "</activation>" + needs(coordinate) + "</profile>"
	}
	return "<profiles>" + xml + "</profiles>"
}

// A graph is a made-up case. Each entry of poms is a coordinate and its
// elements. The repository also has x, y and z in versions 1, 2 and 3.
type graph struct {
	query
	poms  map[string]string
	setup func(r *lab.Repository)
}

func named(name string) query { return query{name: name, packages: "g:a:1"} }

func failing(name string) query { return query{name: name, packages: "g:a:1", fails: true} }

func asking(name, packages string) query { return query{name: name, packages: packages} }

type poms = map[string]string

var madeUp = []graph{
	{query: asking("slashes and a trailing comma", "g/x/1,g:y:2,")},
	{query: asking("one module twice", "g:x:2,g:y:1,g:x:1,g:x:3")},
	{query: named("scopes"), poms: poms{
		"g:a:1": needs("g:x:1 scope=runtime", "g:y:1", "g:no:1 scope=test", "g:no:2 scope=provided", "g:no:3 scope=system", "g:no:4 optional=true", "g:z:1 scope=odd"),
	}},
	{query: asking("order", "g:a:1,g:b:1"), poms: poms{
		"g:a:1": needs("g:c:1 scope=runtime", "g:d:1"), "g:b:1": needs("g:z:1"), "g:c:1": needs("g:x:1"), "g:d:1": needs("g:y:1 scope=runtime"),
	}},
	{query: named("the compile pass comes first"), poms: poms{
		"g:a:1": needs("g:b:1"), "g:b:1": needs("g:c:1", "g:d:1"), "g:c:1": needs("g:x:1 scope=runtime"), "g:d:1": needs("g:y:1"),
	}},
	{query: asking("a winner begins with the runtime pass", "g:a:1,g:b:1"), poms: poms{
		"g:a:1": needs("g:c:1"), "g:b:1": needs("g:c:2"), "g:c:1": "", "g:c:2": needs("g:x:1 scope=runtime", "g:d:1"), "g:d:1": needs("g:y:1 scope=runtime"),
	}},
	{query: query{name: "management against a declaration", packages: "g:a:1", handedOver: "come early or late"}, poms: poms{
		"g:a:1": managed("g:b:2") + needs("g:b:1", "g:c:1"), "g:b:1": needs("g:x:1 scope=runtime"), "g:c:1": needs("g:y:1"),
	}},
	{query: asking("a loser's dependencies are still wanted", "g:b:1,g:a:1"), poms: poms{"g:a:1": needs("g:b:2 -*:*"), "g:b:1": "", "g:b:2": needs("g:x:1")}},
	{query: query{name: "a cycle and a runtime pin", packages: "g:a:1", handedOver: "part of a cycle"}, poms: poms{
		"g:a:1": needs("g:b:1"), "g:b:1": needs("g:c:1", "g:x:1 scope=runtime"), "g:c:1": needs("g:b:1", "g:x:2"),
	}},
	{query: query{name: "a range that excludes itself", packages: "g:a:1", handedOver: "g:x:3 excludes g:x"}, poms: poms{
		"g:a:1": needs("g:x:+ -g:x", "g:b:1"), "g:b:1": needs("g:x:3"),
	}},
	{query: query{name: "a classifier on a late path", packages: "g:a:1", handedOver: "has a classifier"}, poms: poms{
		"g:a:1": needs("g:b:1"), "g:b:1": needs("g:c:1", "g:d:1 scope=runtime"), "g:c:1": needs("g:d:1 -g:x"), "g:d:1": needs("g:x:1 classifier=linux"),
	}},
	{query: named("a version that has lost stays lost"), poms: poms{
		"g:a:1": needs("g:b:1", "g:d:1"), "g:b:1": needs("g:c:1", "g:x:1"), "g:c:1": needs("g:x:3"), "g:d:1": needs("g:x:3"),
	}},
	{query: asking("a loser's dependency may win", "g:a:1,g:b:1"), poms: poms{
		"g:a:1": needs("g:c:1"), "g:c:1": needs("g:x:3"), "g:b:1": needs("g:c:2", "g:x:2"), "g:c:2": "",
	}},
	{query: named("a runtime pin comes late"), poms: poms{
		"g:a:1": needs("g:b:1"), "g:b:1": needs("g:c:1", "g:x:1 scope=runtime"), "g:c:1": needs("g:x:3"),
	}},
	{query: named("a path that is found too late"), poms: poms{"g:a:1": needs("g:b:1 -g:x", "g:c:1"), "g:b:1": needs("g:x:1"), "g:c:1": needs("g:b:1")}},
	{query: named("a module that excludes itself"), poms: poms{"g:a:1": needs("g:b:1 -g:b"), "g:b:1": needs("g:x:1")}},
	{query: named("two versions in one POM"), poms: poms{"g:a:1": needs("g:x:3", "g:x:1", "g:b:1"), "g:b:1": needs("g:y:3", "g:y:1")}},
	{query: named("a parent's repeated declaration"), poms: poms{
		"g:p:1": pom + needs("g:x:1", "g:x:1 classifier=linux", "g:y:1 scope=test", "g:y:1"), "g:a:1": parent("g:p:1"),
	}, setup: func(r *lab.Repository) { r.Jar("g:x:1", "linux") }},
	{query: query{name: "two versions and a third", packages: "g:a:1", handedOver: "g:a:1 declares several versions"}, poms: poms{
		"g:a:1": needs("g:b:1", "g:x:1", "g:x:3"), "g:b:1": needs("g:x:2"),
	}},
	{query: query{name: "versions that are equally new", packages: "g:b:1.0,g:a:1", handedOver: "is the newer"}, poms: poms{
		"g:a:1": needs("g:b:1-0"), "g:b:1.0": "", "g:b:1-0": "",
	}},
	{query: query{name: "a missing version that loses", packages: "g:a:1,g:b:1", fails: true}, poms: poms{"g:a:1": needs("g:x:0"), "g:b:1": needs("g:x:1")}},
	{query: named("the newest wins"), poms: poms{"g:a:1": needs("g:b:1", "g:c:1"), "g:b:1": needs("g:x:1"), "g:c:1": needs("g:x:2")}},
	{query: named("a direct dependency is forced"), poms: poms{"g:a:1": needs("g:b:1", "g:x:1"), "g:b:1": needs("g:x:3")}},
	{query: asking("the command line is not forced", "g:x:1,g:a:1"), poms: poms{"g:a:1": needs("g:x:2")}},
	{query: asking("orphans go", "g:a:1,g:b:1"), poms: poms{
		"g:a:1": needs("g:c:1"), "g:b:1": needs("g:c:2"), "g:c:1": needs("g:d:1"), "g:c:2": needs("g:y:1"), "g:d:1": needs("g:x:1"),
	}},
	{query: asking("version order", "g:b:1.0-rc1,g:b:1.0-sp1,g:c:1.0,g:c:1.0.Final,g:d:1.10,g:d:1.9,g:e:1.0a,g:e:1.0-dev,g:f:1.0.0,g:f:1.0"), poms: poms{
		"g:b:1.0-rc1": "", "g:b:1.0-sp1": "", "g:c:1.0": "", "g:c:1.0.Final": "", "g:d:1.10": "", "g:d:1.9": "", "g:e:1.0a": "", "g:e:1.0-dev": "", "g:f:1.0.0": "", "g:f:1.0": "",
	}},
	{query: named("parents"), poms: poms{
		"g:top:1": pom + properties("v=1", "w=${v}") + needs("g:z:${w}"),
		"g:p:1":   pom + parent("g:top:1") + managed("g:x:${v}", "g:y:3 scope=test"),
		"g:a:1":   parent("g:p:1") + properties("v=2") + needs("g:x", "g:y"),
	}},
	{query: asking("a parent read twice", "g:a:1,g:b:1"), poms: poms{
		"g:p:1": pom + properties("v=1") + managed("g:x:${v}", "g:y:${v}", "g:z:1 type=test-jar scope=test", "g:z:1"),
		"g:a:1": parent("g:p:1") + properties("v=2") + needs("g:x"),
		"g:b:1": parent("g:p:1") + properties("v=3") + needs("g:y", "g:z"),
	}},
	{query: named("built-in properties"), poms: poms{
		"g:p:3": pom,
		"g:a:1": parent("g:p:3") + needs("${project.groupId}:x:${project.version}", "g:y:${project.parent.version}", "${pom.groupId}:z:${env.LIB_VERSION}"),
	}},
	{query: named("a system property wins"), poms: poms{"g:a:1": properties("flavour=lime") + needs("g:${flavour}:1"), "g:mint:1": ""}},
	{query: named("the later BOM wins"), poms: poms{
		"g:b1:1": pom + managed("g:x:1", "g:y:1"), "g:b2:1": pom + managed("g:x:2", "g:b3:1 scope=import"), "g:b3:1": pom + managed("g:z:3"),
		"g:a:1": managed("g:y:3", "g:b1:1 scope=import type=pom", "g:b2:1 scope=import type=pom") + needs("g:x", "g:y", "g:z"),
	}},
	{query: named("the outermost management wins"), poms: poms{
		"g:a:1": managed("g:x:1", "g:z:3") + needs("g:b:1", "g:z:1"), "g:b:1": managed("g:x:2", "g:y:2") + needs("g:c:1"), "g:c:1": needs("g:x:3", "g:y:3"),
	}},
	{query: named("exclusions"), poms: poms{
		"g:a:1": needs("g:b:1 -g:x -*:y -g:z*"), "g:b:1": needs("g:c:1"), "g:c:1": needs("g:x:1", "g:y:1", "g:z:1"),
	}},
	{query: named("an exclusion on one path only"), poms: poms{"g:a:1": needs("g:b:1 -g:x", "g:c:1"), "g:b:1": needs("g:x:1"), "g:c:1": needs("g:x:1")}},
	{query: named("excluding everything"), poms: poms{"g:a:1": needs("g:b:1 -*:*"), "g:b:1": needs("g:no:1")}},
	{query: named("an exclusion is not expanded"), poms: poms{"g:a:1": properties("n=x") + needs("g:b:1 -g:${n}"), "g:b:1": needs("g:x:1")}},
	{query: named("managed exclusions"), poms: poms{
		"g:a:1": managed("g:b:1 -g:x", "g:c:1 -g:y") + needs("g:b", "g:c -g:z"), "g:b:1": needs("g:x:1"), "g:c:1": needs("g:y:1", "g:z:1"),
	}},
	{query: query{name: "exclude-packages", packages: "g:a:1,g:z:1", exclusions: "g:z,*:long-n?me*"}, poms: poms{"g:a:1": needs("h:long-names:1", "g:x:1")}},
	{query: named("what Spark provides"), poms: poms{
		"g:a:1":                                 needs("org.scala-lang:scala-library:2.13.0", "org.apache.spark:spark-core_2.13:1", "org.apache.spark:spark-sql_2.12:1", "org.apache.spark:spark-sql-api_2.13:1"),
		"org.apache.spark:spark-sql-api_2.13:1": "",
	}},
	{query: named("relocation"), poms: poms{"g:a:1": needs("g:old:1", "g:y:1"), "g:old:1": relocated("h:new"), "h:new:1": needs("g:x:1")}},
	{query: named("relocation to another version"), poms: poms{"g:a:1": relocated("g:a:2"), "g:a:2": needs("g:x:1")}},
	{query: named("ranges"), poms: poms{"g:a:1": needs("g:x:[1,3)", "g:y:(1,)", "g:z:[2]", "g:b:(,2]"), "g:b:2": "", "g:b:2.1": ""}},
	{query: asking("floating versions", "g:x:latest.release,g:b:1.+,g:y:latest.integration,g:z:+"), poms: poms{
		"g:b:1.9": "", "g:b:1.10": "", "g:b:10": "", "g:x:4-SNAPSHOT": "",
	}},
	{query: named("a range against a version"), poms: poms{"g:a:1": needs("g:b:1", "g:c:1"), "g:b:1": needs("g:x:2", "g:y:[1,2]"), "g:c:1": needs("g:x:[1,)", "g:y:2")}},
	{query: named("a cycle"), poms: poms{"g:a:1": needs("g:b:1", "g:a:2"), "g:b:1": needs("g:c:1"), "g:c:1": needs("g:a:1", "g:b:2", "g:x:1"), "g:b:2": ""}},
	{query: named("packagings"), poms: poms{
		"g:a:1": needs("g:b:1", "g:c:1", "g:d:1", "g:e:1", "g:f:1 type=pom"), "g:b:1": "<packaging>bundle</packaging>", "g:c:1": pom, "g:f:1": needs("g:y:1"),
	}, setup: func(r *lab.Repository) {
		r.POM("g:d:1", pom, needs("g:x:1"))
		r.POM("g:e:1", "<packaging>war</packaging>")
		r.File("g:e:1", ".war", "")
	}},
	{query: named("classifiers"), poms: poms{"g:a:1": needs("g:x:1 classifier=linux", "g:y:1", "g:y:1 type=test-jar", "g:z:1", "g:z:1 type=test-jar scope=test")},
		setup: func(r *lab.Repository) { r.Jar("g:x:1", "linux"); r.Jar("g:y:1", "tests") }},
	{query: asking("a jar without a POM", "g:bare:1,g:a:1"), poms: poms{"g:a:1": needs("g:naked:1")},
		setup: func(r *lab.Repository) { r.Jar("g:bare:1", ""); r.Jar("g:naked:1", "") }},
	{query: named("profiles by property"), setup: func(r *lab.Repository) {
		property := func(name, value string) string {
			return "<property><name>" + name + "</name><value>" + value + "</value></property>"
		}
		r.Add("g:a:1", properties("own=1"), profiles(r, "<activeByDefault>true</activeByDefault>", "", property("flavour", "mint"),
			property("flavour", "!lime"), property("!unset", ""), property("own", ""), property("env.LIB_VERSION", "2"), property("unset", "")))
	}},
	{query: named("profiles by machine"), setup: func(r *lab.Repository) {
		r.Add("g:a:1", profiles(r, "<os><family>unix</family></os>", "<os><name>Linux</name></os>", "<os><family>Mac</family></os>",
			"<os><arch>amd64</arch></os>", "<os><arch>aarch64</arch></os>", "<file><exists>/</exists></file>", "<file><missing>/</missing></file>",
			"<file><missing>${basedir}/x</missing></file>", "<jdk>1.8</jdk><os><name>Linux</name></os>"))
	}},
	{query: named("profiles by Java"), setup: func(r *lab.Repository) {
		var activations []string
		for _, jdk := range []string{"17", "1.8", "!1.8", "[9,)", "(,11]", "(17,)", "[11,17]", "[1.8,9),[16,30)", "[17.0.1,)", "9-ea", "[17", ""} {
			activations = append(activations, "<jdk>"+jdk+"</jdk>")
		}
		r.Add("g:a:1", profiles(r, activations...))
	}},
	{query: asking("spellings of XML", "g:a:1,g:b:1"), setup: func(r *lab.Repository) {
		r.Jar("g:a:1", "")
		r.Jar("g:b:1", "")
		r.File("g:a:1", ".pom", "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\r\n<project xmlns=\"urn:pom\">"+lab.Identity("g:a:1")+
			"<name>Bj\xf8rn &oslash;&nbsp;</name>"+needs("g:x:<![CDATA[2]]>")+"</project>")
		r.File("g:b:1", ".pom", "\ufeff<project><!-- c -->"+lab.Identity("\n\tg :b:1\r\n")+needs("g:y:1")+"</project>")
	}},
	{query: failing("a missing module"), poms: poms{"g:a:1": needs("g:no:1")}},
	{query: failing("a missing parent"), poms: poms{"g:a:1": parent("g:no:1")}},
	{query: failing("a missing jar"), setup: func(r *lab.Repository) { r.POM("g:a:1") }},
	{query: failing("a missing version"), poms: poms{"g:a:1": needs("g:x")}},
	{query: failing("an empty range"), poms: poms{"g:a:1": needs("g:x:[7,8]")}},
	{query: failing("an undefined property"), poms: poms{"g:a:1": needs("g:x:${no}")}},
	{query: failing("a cycle of properties"), poms: poms{"g:a:1": properties("v=${w}", "w=${v}") + needs("g:x:${v}")}},
	{query: failing("a cycle of parents"), poms: poms{"g:a:1": parent("g:p:1"), "g:p:1": parent("g:q:1"), "g:q:1": parent("g:p:1")}},
	{query: failing("a POM of another module"), setup: func(r *lab.Repository) {
		r.Jar("g:a:1", "")
		r.File("g:a:1", ".pom", "<project>"+lab.Identity("g:other:1")+"</project>")
	}},
	{query: query{name: "a classifier on the command line", packages: "g:x:1:linux", fails: true}},
	{query: query{name: "a space in the list", packages: "g:x:1, g:y:1", fails: true}},
	{query: query{name: "an exclusion with a version", packages: "g:x:1", exclusions: "g:y:1", fails: true}},
}

func TestMadeUpGraphs(t *testing.T) {
	lab.Spark(t, lab.Newest())
	dir := t.TempDir()
	server := lab.ServeRepository(t, dir, nil)
	queries := append(repositoryQueries(t), faultQueries(t)...)
	for i, g := range madeUp {
		r := lab.NewRepository(t, filepath.Join(dir, fmt.Sprint(i)))
		for n := range 9 {
			r.Add(fmt.Sprintf("g:%c:%d", 'x'+n/3, 1+n%3))
		}
		for coordinate, elements := range g.poms {
			r.Add(coordinate, elements)
		}
		if g.setup != nil {
			g.setup(r)
		}
		g.repositories = fmt.Sprint(server.URL, "/", i)
		queries = append(queries, g.query)
	}
	for _, version := range lab.Releases() {
		t.Run(version, func(t *testing.T) { compare(t, version, queries) })
	}
}

// repositoryQueries are about where a module is found.
func repositoryQueries(t *testing.T) []query {
	m2, first, second := lab.NewRepository(t, t.TempDir()), lab.NewRepository(t, t.TempDir()), lab.NewRepository(t, t.TempDir())
	m2.Add("g:a:1", needs("g:x:1"))
	m2.Add("g:y:5")
	if err := os.Remove(filepath.Join(m2.Dir, "g/y/maven-metadata.xml")); err != nil {
		t.Fatal(err)
	}
	first.Add("g:a:1", needs("g:y:1"))
	first.Add("g:x:1")
	first.Add("g:y:1")
	first.Jar("g:b:1", "")
	second.Add("g:a:1", needs("g:no:1"))
	second.Add("g:b:1", needs("g:x:1"))
	second.Add("g:y:2")
	both := lab.ServeRepository(t, first.Dir, nil).URL + "/,file://" + second.Dir
	return []query{
		{name: "m2 comes first", packages: "g:a:1", repositories: both, m2: m2.Dir},
		{name: "repositories are asked in order", packages: "g:a:1", repositories: both},
		{name: "a later POM beats a bare jar", packages: "g:b:1", repositories: both},
		{name: "a range asks every repository", packages: "g:y:+", repositories: both},
		{name: "a range lists m2", packages: "g:y:+", repositories: both, m2: m2.Dir},
		{name: "a dead repository is passed over", packages: "g:a:1", repositories: "http://127.0.0.1:1/," + both},
	}
}

// faultQueries go to servers that do not say 404 for a file that they lack.
func faultQueries(t *testing.T) (queries []query) {
	r := lab.NewRepository(t, t.TempDir())
	r.Add("g:a:1", needs("g:all:1", "g:bare:1"))
	r.POM("g:all:1", pom, needs("g:x:1"))
	r.Jar("g:bare:1", "")
	r.Add("g:x:1")
	for _, status := range []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden} {
		server := lab.ServeRepository(t, r.Dir, lab.AnswerAbsent(r.Dir, status))
		queries = append(queries, query{name: fmt.Sprint(status, " for an absent file"), packages: "g:a:1", repositories: server.URL})
	}
	server := lab.ServeRepository(t, r.Dir, func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, ".sha1") {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return strings.HasSuffix(r.URL.Path, ".sha1")
	})
	return append(queries, query{name: "500 for every checksum", packages: "g:x:1", repositories: server.URL})
}
