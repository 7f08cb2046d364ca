package manifest

// The languages, as spark.kubernetes.resource.type names them.
const (
	java   = "java"
	python = "python"
	r      = "r"
)

// noResource tells Spark that the main class is already on its class path.
const noResource = "spark-internal"

// An application is what the plan's arguments say.
type application struct {
	language, resource, class, proxyUser string
	args                                 []string
}

func parseApplication(args []string) application {
	app := application{language: java, resource: noResource}
	for ; len(args) >= 2; args = args[2:] {
		switch value := args[1]; args[0] {
		case "--primary-java-resource":
			app.resource = value
		case "--primary-py-file":
			app.language, app.resource = python, value
		case "--primary-r-file":
			app.language, app.resource = r, value
		case "--main-class":
			app.class = value
		case "--proxy-user":
			app.proxyUser = value
		case "--arg":
			app.args = append(app.args, value)
		}
	}
	return app
}

// command sets the arguments of the image's entry point.
func (b *builder) command() (err error) {
	resource := b.app.resource
	switch local := b.isLocal(resource); {
	case local && b.app.language == java:
		resource = noResource // It is uploaded as one of spark.jars.
	case local && b.app.language == python:
		resource, err = b.upload(resource)
	}
	args := []string{"driver"}
	if b.app.proxyUser != "" {
		args = append(args, "--proxy-user", b.app.proxyUser)
	}
	args = append(args, "--properties-file", confDir+"/"+PropertiesFile, "--class", b.app.class, resource)
	b.container.Args = append(args, b.app.args...)
	b.properties["spark.kubernetes.resource.type"] = b.app.language
	if b.app.language == python {
		b.interpreter("PYSPARK_PYTHON", "spark.pyspark.python")
		b.interpreter("PYSPARK_DRIVER_PYTHON", "spark.pyspark.driver.python", "spark.pyspark.python")
	}
	return err
}

// interpreter sets a variable from the settings, or else from the submitter's
// own environment.
func (b *builder) interpreter(variable string, keys ...string) {
	value, ok := b.first(keys...)
	for _, name := range []string{variable, "PYSPARK_PYTHON"} {
		if !ok {
			value, ok = b.Host.Vars[name]
		}
	}
	if ok {
		b.setenv(variable, value)
	}
}
