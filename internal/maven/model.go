package maven

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
)

// A model is what a POM means once its parents, imports and profiles are in.
type model struct {
	id           id
	dependencies []*dependency
	management   management
	// properties are those that a child inherits, unexpanded.
	properties map[string]string
	// jar says whether the module has a jar of its own.
	jar presence
	// bare is true for a jar that was published without a POM.
	bare bool
}

type presence int

const (
	never presence = iota
	perhaps
	surely
)

// maxAncestry bounds a chain of parents, imports and relocations.
const maxAncestry = 100

// A loader turns POMs into models. It is not safe for concurrent use.
type loader struct {
	store  *store
	system *system
	models map[id]*model
	// loading is the chain of POMs that are being read.
	loading []id
	// facts are the names of what the models have asked the system.
	facts map[string]bool
	// floating is true once a version range has been looked up.
	floating bool
	// foresee is told of each POM that is about to be needed.
	foresee func(id)
}

func newLoader(store *store, system *system, foresee func(id)) *loader {
	return &loader{store: store, system: system, models: map[id]*model{}, facts: map[string]bool{}, foresee: foresee}
}

// load returns the model of a version, or of the newest in a range. Only the
// first to ask gets it fresh: Ivy hands everyone else what it has written to
// its cache, where a child's properties no longer change the parent's entries.
func (l *loader) load(ctx context.Context, i id) (m *model, fresh bool, err error) {
	if floats(i.version) {
		l.floating = true
		if i, err = l.store.newest(ctx, i); err != nil {
			return nil, false, err
		}
	}
	if m, ok := l.models[i]; ok {
		return m, false, nil
	}
	if slices.Contains(l.loading, i) {
		return nil, false, fmt.Errorf("%s is its own parent or imports itself", i)
	}
	if len(l.loading) >= maxAncestry {
		return nil, false, fmt.Errorf("parents and imports are nested more than %d deep", maxAncestry)
	}
	project, err := l.store.pom(ctx, i)
	if err != nil {
		return nil, false, err
	}
	l.loading = append(l.loading, i)
	defer func() { l.loading = l.loading[:len(l.loading)-1] }()
	b := &builder{model: &model{id: i, properties: map[string]string{}}, loader: l, declared: map[id]*dependency{}}
	b.values = &properties{loader: l, defined: map[string]string{}}
	if err := cmp.Or(b.build(ctx, project), b.values.err); err != nil {
		return nil, false, fmt.Errorf("in the POM of %s: %w", i, err)
	}
	l.models[i] = b.model
	return b.model, true, nil
}

// A builder reads one POM.
type builder struct {
	*model
	loader   *loader
	values   *properties
	declared map[id]*dependency
}

func (b *builder) build(ctx context.Context, project *element) error {
	link := project.find("parent")
	identity := func(first, second *element) id {
		read := func(name string) string { return b.values.read(first.find(name), second.find(name)) }
		return newID(read("groupId"), read("artifactId"), read("version"))
	}
	unexpanded := identity(link, project)
	b.values.define(unexpanded.version, "parent.version", "project.parent.version")
	b.values.define(unexpanded.group, "parent.groupId", "project.parent.groupId")
	sections := b.activeSections(project)

	parent, fresh := &model{}, false
	if link != nil {
		var err error
		if parent, fresh, err = b.loader.load(ctx, identity(link, project)); err != nil {
			return err
		}
		b.addProperties(parent.properties)
	}
	if claimed := identity(project, link); claimed != b.id {
		return fmt.Errorf("it describes %s instead", claimed)
	}
	if relocation := project.find("distributionManagement", "relocation"); relocation != nil {
		return b.relocate(ctx, relocation)
	}
	b.values.define(b.id.group, "project.groupId", "pom.groupId", "groupId")
	b.values.define(b.id.artifact, "project.artifactId", "pom.artifactId", "artifactId")
	b.values.define(b.id.version, "project.version", "pom.version", "version")

	b.inheritManagement(parent.management, fresh)
	for _, section := range sections {
		if err := b.manage(ctx, section.find("dependencyManagement", "dependencies").all("dependency")); err != nil {
			return err
		}
		for _, e := range section.find("dependencies").all("dependency") {
			b.declare(e)
		}
	}
	for _, d := range parent.dependencies {
		if fresh && d.source != nil {
			b.declare(d.source)
		} else {
			b.adopt(d)
		}
	}
	b.jar = jarOfPackaging(b.values.read(project.find("packaging"), &element{content: []byte("jar")}))
	return nil
}

// activeSections returns the project and its active profiles, whose
// properties it defines on the way, since they can activate later profiles.
func (b *builder) activeSections(project *element) []*element {
	var sections []*element
	for _, section := range append([]*element{project}, project.find("profiles").all("profile")...) {
		if section != project && !b.values.activates(section.find("activation")) {
			continue
		}
		sections = append(sections, section)
		defined := map[string]string{}
		for _, property := range section.find("properties").all("") {
			defined[property.name] = property.text()
		}
		b.addProperties(defined)
	}
	return sections
}

func (b *builder) addProperties(defined map[string]string) {
	for name, value := range defined {
		b.values.define(value, name)
	}
	merged := maps.Clone(defined)
	maps.Copy(merged, b.properties)
	b.properties = merged
}

// relocate leaves the module without a jar. For a move to another version of
// itself Ivy takes that version's dependencies, and still no jar.
func (b *builder) relocate(ctx context.Context, e *element) error {
	target := newID(cmp.Or(e.text("groupId"), b.id.group), cmp.Or(e.text("artifactId"), b.id.artifact), cmp.Or(e.text("version"), b.id.version))
	if target.module != b.id.module {
		b.dependencies = []*dependency{{id: target, scopes: standIn, forced: true, transitive: true}}
		return nil
	}
	moved, _, err := b.loader.load(ctx, target)
	if err != nil {
		return err
	}
	for _, d := range moved.dependencies {
		b.adopt(d)
	}
	return nil
}

func jarOfPackaging(packaging string) presence {
	switch packaging {
	case "jar", "ejb", "bundle", "maven-plugin", "eclipse-plugin", "jbi-component", "jbi-shared-library", "orbit", "hk2-jar":
		return surely
	case "pom":
		return perhaps
	}
	return never
}
