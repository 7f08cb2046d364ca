package s3

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/internal/storage/bucket"
)

const (
	honoured sparkconf.Patterns = `impl endpoint endpoint.region path.style.access connection.ssl.enabled acl.default
	access.key secret.key session.token aws.credentials.provider assumed.role.* auth.profile.*
	encryption.algorithm encryption.key encryption.context server-side-encryption-algorithm server-side-encryption.key
	multipart.uploads.enabled list.version `
	// harmless settings tune S3A, matter only to the job, or are another bucket's.
	harmless sparkconf.Patterns = `impl.disable.cache connection.* analytics.* attempts.* audit.* block.* buffer.* bucket.*
	change.detection.* committer.* directory.* downgrade.* etag.* executor.* experimental.* fast.* input.* max.total.*
	multiobjectdelete.* multipart.* paging.* performance.* prefetch.* readahead.* retry.* select.* socket.* ssl.channel.mode
	threads.* user.agent.* vectored.*`
)

// settings reads fs.s3a.* for one bucket.
type settings struct{ bucket.Config }

// New returns a bucket as S3A would reach it. It only reads local files.
func New(c bucket.Config) (bucket.Bucket, error) {
	s := settings{c}
	err := cmp.Or(checkName(c.Name), bucket.CheckSettings(c.Conf, honoured+harmless, func(key string) (string, bool) {
		name, ok := strings.CutPrefix(key, "fs.s3a.")
		return strings.TrimPrefix(name, "bucket."+c.Name+"."), ok
	}))
	if err != nil {
		return nil, err
	}
	o := options{
		createHeader: http.Header{}, keyHeader: http.Header{},
		noMultipart: !c.Conf.Bool(s.key("multipart.uploads.enabled"), true), listV1: s.get("list.version") == "1",
	}
	region, err := s.locate(&o.endpoint, s.key("endpoint"))
	if err = cmp.Or(err, s.addEncryption(o), s.addACL(o)); err != nil {
		return nil, err
	}
	login, err := s.login()
	return newBucket(c, o, region, login), err
}

// TokenSetting returns the setting, if there is one, that makes S3A issue a delegation token.
func TokenSetting(c bucket.Config) string {
	if key := (settings{c}).key("delegation.token.binding"); c.Conf.Get(key, "") != "" {
		return key
	}
	return ""
}

func checkName(name string) error {
	switch {
	case name == "" || strings.ContainsAny(name, "@:"):
		return errors.New("an S3 path has to start with the name of a bucket")
	case strings.HasSuffix(name, "--x-s3"):
		return diag.Refuse("%s is a directory bucket of S3 Express", name)
	}
	return nil
}

// key returns the first of the names that is set for the bucket, or else for all buckets.
func (s settings) key(names ...string) string {
	for _, prefix := range []string{"fs.s3a.bucket." + s.Name + ".", "fs.s3a."} {
		for _, name := range names {
			if s.Conf.Changed(prefix + name) {
				return prefix + name
			}
		}
	}
	return "fs.s3a." + names[0]
}

func (s settings) get(names ...string) string { return s.Conf.Get(s.key(names...), "") }

// locate fills in the endpoint that key names, and returns the region to try first.
func (s settings) locate(e *endpoint, key string) (region string, err error) {
	*e = endpoint{name: s.Name, pathStyle: s.Conf.Bool(s.key("path.style.access"), false)}
	region = s.get("endpoint.region")
	if text := s.Conf.Get(key, ""); text != "" && strings.TrimPrefix(text, "https://") != "s3.amazonaws.com" {
		if !strings.Contains(text, "://") {
			text = map[bool]string{true: "https://", false: "http://"}[s.Conf.Bool(s.key("connection.ssl.enabled"), true)] + text
		}
		if !bucket.IsURL(text) {
			return "", s.Conf.Invalid(key, "a host or a URL")
		}
		e.server, _ = url.Parse(text) // IsURL has parsed it.
		region = cmp.Or(region, regionOf(e.server.Hostname()))
	} else if vars := s.Host.Vars; vars["AWS_ENDPOINT_URL_S3"]+vars["AWS_ENDPOINT_URL"] != "" {
		return "", diag.Refuse("%s names no server, and only some of Amazon's SDKs read AWS_ENDPOINT_URL*", key)
	} else if region != "" && !isHostLabel(region) {
		return "", s.Conf.Invalid(s.key("endpoint.region"), "a region such as eu-west-1")
	}
	return cmp.Or(region, s.usualRegion()), nil
}

func (s settings) usualRegion() string {
	return cmp.Or(s.Host.Vars["AWS_REGION"], s.Host.Vars["AWS_DEFAULT_REGION"], "us-east-1")
}

func (s settings) addACL(o options) error {
	name := s.get("acl.default")
	acl, known := map[string]string{
		"Private": "private", "PublicRead": "public-read", "PublicReadWrite": "public-read-write", "AuthenticatedRead": "authenticated-read",
		"BucketOwnerRead": "bucket-owner-read", "BucketOwnerFullControl": "bucket-owner-full-control", "AwsExecRead": "aws-exec-read",
	}[name]
	if known {
		o.createHeader.Set("X-Amz-Acl", acl)
	} else if name != "" {
		return diag.Refuse("%s is %s", s.key("acl.default"), name)
	}
	return nil
}
