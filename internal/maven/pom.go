package maven

import (
	"fmt"
	"strings"
)

// A pom is what one file says about dependencies. Its texts are as written: not
// trimmed, and with their ${references}.
type pom struct {
	// self and parent each take from the other what they leave out.
	self, parent id
	hasParent    bool
	relocation   *id
	packaging    string
	// sections are the project itself, and then each profile.
	sections []section
}

// A section is a project or one of its profiles.
type section struct {
	activation            *element
	properties            map[string]string
	managed, dependencies []declaration
}

// A declaration is one dependency element.
type declaration struct {
	id
	scope, kind, classifier string
	optional                bool
	// exclusions are never trimmed or expanded, so that an exclusion of
	// lib_${scala.binary.version} excludes nothing, as under stock.
	exclusions []module
}

func parsePOM(document []byte) (*pom, error) {
	project, err := parseXML(document)
	if err != nil {
		return nil, err
	}
	if project.name != "project" && project.name != "model" {
		return nil, fmt.Errorf("not a POM: it starts with <%s>", project.name)
	}
	parent := project.find("parent")
	p := &pom{self: readID(project, parent), parent: readID(parent, project), hasParent: parent != nil, packaging: "jar"}
	if packaging := project.find("packaging"); packaging != nil {
		p.packaging = packaging.text()
	}
	if relocation := project.find("distributionManagement", "relocation"); relocation != nil {
		p.relocation = new(readID(relocation, nil))
	}
	p.sections = []section{readSection(project)}
	for _, profile := range project.find("profiles").all("profile") {
		p.sections = append(p.sections, readSection(profile))
	}
	return p, nil
}

// readID reads the coordinate in e, and takes its missing parts from fallback.
func readID(e, fallback *element) id {
	part := func(name string) string {
		if e.find(name) == nil {
			return fallback.text(name)
		}
		return e.text(name)
	}
	return id{module{part("groupId"), part("artifactId")}, part("version")}
}

func readSection(e *element) section {
	s := section{
		activation:   e.find("activation"),
		properties:   map[string]string{},
		managed:      readDeclarations(e.find("dependencyManagement", "dependencies")),
		dependencies: readDeclarations(e.find("dependencies")),
	}
	for _, property := range e.find("properties").all("") {
		s.properties[property.name] = property.text()
	}
	return s
}

func readDeclarations(list *element) []declaration {
	var declarations []declaration
	for _, e := range list.all("dependency") {
		d := declaration{
			id: readID(e, nil), scope: e.text("scope"), kind: e.text("type"), classifier: e.text("classifier"),
			optional: strings.EqualFold(e.text("optional"), "true"),
		}
		for _, x := range e.find("exclusions").all("exclusion") {
			if x.find("groupId") != nil && x.find("artifactId") != nil {
				d.exclusions = append(d.exclusions, readID(x, nil).module)
			}
		}
		declarations = append(declarations, d)
	}
	return declarations
}
