package manifest

import "github.com/firesteel-spark/firesteel/launcher"

// noResource tells Spark that the main class is already on its class path.
const noResource = "spark-internal"

// command sets the arguments of the image's entry point.
func (b *builder) command() (err error) {
	resource := b.app.Resource
	switch local := b.isLocal(resource); {
	case local && b.app.Language == launcher.Java:
		resource = noResource // It is uploaded as one of spark.jars.
	case local && b.app.Language == launcher.Python:
		resource, err = b.upload(resource)
	}
	args := []string{"driver"}
	if b.Plan.ProxyUser != "" {
		args = append(args, "--proxy-user", b.Plan.ProxyUser)
	}
	args = append(args, "--properties-file", confDir+"/"+PropertiesFile, "--class", b.app.MainClass, resource)
	b.container.Args = append(args, b.app.Args...)
	b.properties["spark.kubernetes.resource.type"] = string(b.app.Language)
	if b.app.Language == launcher.Python {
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
