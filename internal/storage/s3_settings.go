package storage

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
)

// s3Settings reads fs.s3a.* for one bucket.
type s3Settings struct {
	host   *env.Host
	conf   *hadoop.Conf
	bucket string
}

func (s s3Settings) key(name string) string {
	if own := "fs.s3a.bucket." + s.bucket + "." + name; s.conf.Changed(own) {
		return own
	}
	return "fs.s3a." + name
}

func (s s3Settings) get(name string) string { return s.conf.Get(s.key(name), "") }

// s3Known are the settings that are honoured, and then the prefixes of those
// that only tune S3A or matter to the job. Any other, such as encryption, an
// ACL or a proxy, could change what is stored or who sees it.
const s3Known = `access.key secret.key session.token aws.credentials.provider endpoint endpoint.region path.style.access impl
	connection. analytics. attempts. audit. block. buffer. bucket. change.detection. committer. directory. downgrade. etag.
	executor. experimental. fast. input. list. max.total. multiobjectdelete. multipart. paging. performance. prefetch.
	readahead. retry. select. socket. threads. user.agent. vectored.`

func (s s3Settings) check() error {
	const stores = "hadoop.security.credential.provider.path"
	if s.conf.Get(stores, "") != "" {
		return diag.Refuse("S3 credentials may be in %s", stores)
	}
	known := strings.Fields(s3Known)
	for _, key := range s.conf.Keys() {
		name, ok := strings.CutPrefix(key, "fs.s3a.")
		name = strings.TrimPrefix(name, "bucket."+s.bucket+".")
		if ok && s.conf.Changed(key) && s.conf.Get(key, "") != "" && !slices.ContainsFunc(known, func(k string) bool {
			return name == k || strings.HasSuffix(k, ".") && strings.HasPrefix(name, k)
		}) {
			return diag.Refuse("%s is set", key)
		}
	}
	return nil
}

// endpoint returns nil for Amazon's own, and the region if it is known.
func (s s3Settings) endpoint() (endpoint *string, region string, err error) {
	text, region := s.get("endpoint"), s.get("endpoint.region")
	if text == "" || text == "s3.amazonaws.com" || text == "https://s3.amazonaws.com" {
		return nil, region, nil
	}
	if !strings.Contains(text, "://") {
		text = map[bool]string{true: "https://", false: "http://"}[s.conf.Bool(s.key("connection.ssl.enabled"), true)] + text
	}
	if address, err := url.Parse(text); err != nil || address.Host == "" {
		return nil, "", s.conf.Invalid(s.key("endpoint"), "a host or a URL")
	}
	return &text, region, nil
}

// credentials takes the first of S3A's providers that has something to give.
func (s s3Settings) credentials(client aws.HTTPClient) (aws.CredentialsProvider, error) {
	key := s.key("aws.credentials.provider")
	classes := s.conf.List(key)
	if len(classes) == 0 {
		const s3a = "org.apache.hadoop.fs.s3a."
		classes = []string{s3a + "TemporaryAWSCredentialsProvider", s3a + "SimpleAWSCredentialsProvider",
			"com.amazonaws.auth.EnvironmentVariableCredentialsProvider", s3a + "auth.IAMInstanceCredentialsProvider"}
	}
	for _, class := range classes {
		if provider, certain := s.provider(class, client); provider != nil {
			return provider, nil
		} else if !certain {
			return nil, diag.Refuse("S3 credentials would come from %s", class)
		}
	}
	return nil, fmt.Errorf("none of the providers in %s has credentials", key)
}

// provider returns nil if the class has no credentials, and whether that is certain.
func (s s3Settings) provider(class string, client aws.HTTPClient) (provider aws.CredentialsProvider, certain bool) {
	for _, prefix := range []string{"org.apache.hadoop.fs.s3a.", "com.amazonaws.auth.", "software.amazon.awssdk.auth.credentials."} {
		class = strings.TrimPrefix(class, prefix)
	}
	vars := s.host.Vars
	environment := staticCredentials(vars["AWS_ACCESS_KEY_ID"], vars["AWS_SECRET_ACCESS_KEY"], vars["AWS_SESSION_TOKEN"])
	switch class {
	case "TemporaryAWSCredentialsProvider":
		if s.get("session.token") == "" {
			return nil, true
		}
		return staticCredentials(s.get("access.key"), s.get("secret.key"), s.get("session.token")), true
	case "SimpleAWSCredentialsProvider":
		return staticCredentials(s.get("access.key"), s.get("secret.key"), ""), true
	case "EnvironmentVariableCredentialsProvider":
		return environment, true
	case "WebIdentityTokenCredentialsProvider", "WebIdentityTokenFileCredentialsProvider":
		return s.webIdentity(client), true
	case "DefaultAWSCredentialsProviderChain", "DefaultCredentialsProvider":
		if environment != nil {
			return environment, true
		}
		return s.webIdentity(client), false // Profiles and instance metadata come next.
	}
	return nil, false
}

func staticCredentials(id, secret, session string) aws.CredentialsProvider {
	if id == "" || secret == "" {
		return nil
	}
	return credentials.NewStaticCredentialsProvider(id, secret, session)
}

func (s s3Settings) webIdentity(client aws.HTTPClient) aws.CredentialsProvider {
	vars := s.host.Vars
	role, file := vars["AWS_ROLE_ARN"], vars["AWS_WEB_IDENTITY_TOKEN_FILE"]
	if role == "" || file == "" {
		return nil
	}
	options := sts.Options{Region: s.usualRegion(), HTTPClient: client}
	if endpoint := vars["AWS_ENDPOINT_URL_STS"]; endpoint != "" {
		options.BaseEndpoint = &endpoint
	}
	return aws.NewCredentialsCache(stscreds.NewWebIdentityRoleProvider(sts.New(options), role, stscreds.IdentityTokenFile(s.host.Abs(file)),
		func(o *stscreds.WebIdentityRoleOptions) { o.RoleSessionName = vars["AWS_ROLE_SESSION_NAME"] }))
}

func (s s3Settings) usualRegion() string {
	return cmp.Or(s.host.Vars["AWS_REGION"], s.host.Vars["AWS_DEFAULT_REGION"], "us-east-1")
}
