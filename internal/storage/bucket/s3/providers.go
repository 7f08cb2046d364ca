package s3

import (
	"context"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/storage/bucket"
)

// A login gives keys. It is nil for a provider that is not set up on this machine.
type login = *bucket.Login[keys]

// A provider stands for one of the Java classes that supply credentials. It only reads local files.
type provider func(settings) (login, error)

const s3aPackage = "org.apache.hadoop.fs.s3a."

// providerOf knows the classes of S3A and of both of Amazon's SDKs for Java.
func (s settings) providerOf(class string) provider {
	name := class
	if class == "com.amazonaws.auth.InstanceProfileCredentialsProvider" && release.S3AOnSDK2.In(s.Host.Version) {
		name = "auth.IAMInstanceCredentialsProvider"
	}
	for _, prefix := range []string{s3aPackage, "com.amazonaws.auth.", "software.amazon.awssdk.auth.credentials."} {
		name = strings.TrimPrefix(name, prefix)
	}
	switch name {
	case "TemporaryAWSCredentialsProvider":
		return settings.sessionKeys
	case "SimpleAWSCredentialsProvider":
		return settings.simpleKeys
	case "EnvironmentVariableCredentialsProvider":
		return settings.environmentKeys
	case "WebIdentityTokenCredentialsProvider", "WebIdentityTokenFileCredentialsProvider":
		return settings.webIdentity
	case "ProfileCredentialsProvider", "profile.ProfileCredentialsProvider":
		return settings.usualProfile
	case "auth.ProfileAWSCredentialsProvider":
		return settings.chosenProfile
	case "auth.AssumedRoleCredentialProvider":
		return settings.assumedRole
	case "ContainerCredentialsProvider":
		return settings.container
	case "InstanceProfileCredentialsProvider":
		return settings.instanceProfile
	case "auth.IAMInstanceCredentialsProvider", "EC2ContainerCredentialsProviderWrapper":
		return firstOf(settings.container, settings.instanceProfile)
	case "DefaultAWSCredentialsProviderChain", "DefaultCredentialsProvider":
		return settings.defaultChain
	}
	return func(settings) (login, error) { return nil, diag.Refuse("S3 credentials would come from %s", class) }
}

// firstOf takes the first provider that is set up. Stock also moves on if that
// one then fails. Here its failure hands over, since it might have worked for
// stock, and the next provider is another identity.
func firstOf(providers ...provider) provider {
	return func(s settings) (login, error) {
		for _, provide := range providers {
			if found, err := provide(s); found != nil || err != nil {
				return found, err
			}
		}
		return nil, nil
	}
}

func (s settings) defaultChain() (login, error) {
	return firstOf(settings.environmentKeys, settings.webIdentity, settings.usualProfile, settings.container, settings.instanceProfile)(s)
}

// login returns nil for anonymous access.
func (s settings) login() (login, error) {
	return s.loginBy(s.key("aws.credentials.provider"), "TemporaryAWSCredentialsProvider", "SimpleAWSCredentialsProvider",
		"EnvironmentVariableCredentialsProvider", "auth.IAMInstanceCredentialsProvider")
}

// loginBy goes through the classes that key lists, or else the usual ones.
func (s settings) loginBy(key string, usual ...string) (login, error) {
	classes := s.Conf.List(key)
	if len(classes) == 0 {
		classes = usual
	}
	for _, class := range classes {
		if class == s3aPackage+"AnonymousAWSCredentialsProvider" || class == "software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider" {
			return nil, nil
		}
		if found, err := s.providerOf(class)(s); found != nil || err != nil {
			return found, err
		}
	}
	return nil, diag.Refuse("none of the providers in %s has credentials", key)
}

func (s settings) staticKeys(id, secret, session string) login {
	if id == "" || secret == "" {
		return nil
	}
	s.Redactor.Hide(secret, session)
	return bucket.NewLogin("the settings", func(context.Context) (keys, time.Time, error) {
		return keys{AccessKeyID: id, SecretAccessKey: secret, SessionToken: session}, time.Time{}, nil
	})
}

func (s settings) sessionKeys() (login, error) {
	if s.get("session.token") == "" {
		return nil, nil
	}
	return s.staticKeys(s.get("access.key"), s.get("secret.key"), s.get("session.token")), nil
}

func (s settings) simpleKeys() (login, error) {
	return s.staticKeys(s.get("access.key"), s.get("secret.key"), ""), nil
}

func (s settings) environmentKeys() (login, error) {
	get := func(name string) string { return strings.TrimSpace(s.Host.Vars[name]) }
	found := s.staticKeys(get("AWS_ACCESS_KEY_ID"), get("AWS_SECRET_ACCESS_KEY"), get("AWS_SESSION_TOKEN"))
	if found == nil && get("AWS_ACCESS_KEY")+get("AWS_SECRET_KEY") != "" {
		return nil, diag.Refuse("only some of Amazon's SDKs read AWS_ACCESS_KEY and AWS_SECRET_KEY")
	}
	return found, nil
}
