package yarn

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// tokenFileSystems are the file systems that the application gets a token for.
func (c *client) tokenFileSystems() []storage.Path {
	if !c.user.Kerberos() {
		return nil
	}
	// The NodeManagers write aggregated logs with the application's tokens.
	names := []string{c.hadoop.Get("yarn.nodemanager.remote-app-log-dir", "/tmp/logs")}
	if c.providerEnabled("hadoopfs") {
		names = append(names, "/", c.stagingBase().String())
		names = append(names, c.Settings().List("spark.kerberos.access.hadoopFileSystems")...)
	}
	return c.roots(names)
}

// roots returns the distinct file systems that the paths are on.
func (c *client) roots(names []string) []storage.Path {
	var roots []storage.Path
	for _, name := range names {
		root := c.files.Qualify(storage.ParsePath(name))
		if root.Path = "/"; !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// credentials returns the user's own tokens and new ones for HDFS, encoded.
func (c *client) credentials(ctx context.Context) ([]byte, error) {
	credentials := c.user.Credentials
	unrenewed := c.roots(c.Settings().List("spark.yarn.kerberos.renewal.excludeHadoopFileSystems"))
	for _, root := range c.tokenFileSystems() {
		renewer := c.manager.principal(ctx)
		if renewer == "" {
			return nil, errors.New("yarn.resourcemanager.principal is not set, so nobody could renew the job's tokens")
		}
		if slices.Contains(unrenewed, root) {
			renewer = ""
		}
		tokens, err := c.files.Tokens(ctx, renewer, root)
		if err != nil {
			return nil, fmt.Errorf("getting a delegation token for %s: %w", root, err)
		}
		credentials = credentials.With(tokens...)
	}
	return credentials.Bytes(), nil
}

// tokenConfPattern is nil unless spark.yarn.am.tokenConfRegex is set.
func (c *client) tokenConfPattern() (*regexp.Regexp, error) {
	pattern, ok := c.Settings().Lookup("spark.yarn.am.tokenConfRegex")
	if !ok {
		return nil, nil
	}
	return regexp.Compile("^(?:" + pattern + ")$")
}

// tokenConf is what the ResourceManager needs of the Hadoop configuration to
// renew the tokens of another cluster.
func (c *client) tokenConf() ([]byte, error) {
	pattern, err := c.tokenConfPattern()
	if pattern == nil {
		return nil, err
	}
	chosen := map[string]string{}
	for _, key := range c.hadoop.Keys() {
		if pattern.MatchString(key) {
			chosen[key] = c.hadoop.Raw(key)
		}
	}
	return hadoop.Writable(chosen), nil
}
