package s3

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/firesteel-spark/firesteel/internal/storage/bucket"
)

// issuedKeys are temporary keys, as STS writes them in XML and the metadata services in JSON.
type issuedKeys struct {
	ID              string `xml:"AccessKeyId" json:"AccessKeyId"`
	SecretAccessKey string
	SessionToken    string `json:"Token"`
	Expiration      time.Time
}

func (s settings) accept(issued issuedKeys, err error) (keys, time.Time, error) {
	if err == nil && (issued.ID == "" || issued.SecretAccessKey == "") {
		err = errors.New("the reply has no keys")
	}
	s.Redactor.Hide(issued.SecretAccessKey, issued.SessionToken)
	return keys{AccessKeyID: issued.ID, SecretAccessKey: issued.SecretAccessKey, SessionToken: issued.SessionToken}, issued.Expiration, err
}

// sts is an endpoint of Amazon's Security Token Service.
type sts struct {
	settings
	url, region string
}

// usualSTS is in the region that the environment names, or else a profile.
func (s settings) usualSTS(profileRegion string) sts {
	region := cmp.Or(s.Host.Vars["AWS_REGION"], profileRegion, s.usualRegion())
	return sts{s, cmp.Or(s.Host.Vars["AWS_ENDPOINT_URL_STS"], s.Host.Vars["AWS_ENDPOINT_URL"], "https://"+amazonHost("sts", region)), region}
}

// call sends the parameters that have a value. It signs with caller unless that is nil.
func (s sts) call(ctx context.Context, caller login, parameters map[string]string) (keys, time.Time, error) {
	form := url.Values{"Version": {"2011-06-15"}}
	for name, value := range parameters {
		if value != "" {
			form.Set(name, value)
		}
	}
	body := []byte(form.Encode())
	hash := sha256.Sum256(body)
	var reply struct {
		Role        issuedKeys `xml:"AssumeRoleResult>Credentials"`
		WebIdentity issuedKeys `xml:"AssumeRoleWithWebIdentityResult>Credentials"`
	}
	err := s.Client.Decode(ctx, bucket.Request{
		Method: http.MethodPost, URL: s.url, Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
		Body: bucket.Content(body), Authorize: signer(caller, "sts", s.region, hash[:]),
	}, xml.Unmarshal, &reply)
	return s.accept(cmp.Or(reply.Role, reply.WebIdentity), err)
}

// A role is what to ask STS for. Only its arn is required.
type role struct{ arn, session, seconds, externalID, policy string }

func (s sts) assume(r role, caller login) login {
	return bucket.NewLogin("the role "+r.arn, func(ctx context.Context) (keys, time.Time, error) {
		return s.call(ctx, caller, map[string]string{
			"Action": "AssumeRole", "RoleArn": r.arn, "RoleSessionName": cmp.Or(r.session, s.sessionName()),
			"DurationSeconds": r.seconds, "ExternalId": r.externalID, "Policy": r.policy,
		})
	})
}

// assumeWithToken reads the file each time, since Kubernetes replaces it.
func (s sts) assumeWithToken(r role, tokenFile string) login {
	return bucket.NewLogin("the role "+r.arn, func(ctx context.Context) (keys, time.Time, error) {
		token, err := s.ReadToken(tokenFile)
		if err != nil {
			return keys{}, time.Time{}, err
		}
		return s.call(ctx, nil, map[string]string{
			"Action": "AssumeRoleWithWebIdentity", "RoleArn": r.arn, "RoleSessionName": cmp.Or(r.session, s.sessionName()), "WebIdentityToken": token,
		})
	})
}

// sessionName is the user's name, in the characters that S3A leaves it.
func (s settings) sessionName() string {
	return strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(",.@", r)) {
			return r
		}
		return '-'
	}, s.User)
}

func (s settings) webIdentity() (login, error) {
	vars := s.Host.Vars
	arn, file := vars["AWS_ROLE_ARN"], vars["AWS_WEB_IDENTITY_TOKEN_FILE"]
	if arn == "" || file == "" {
		return nil, nil
	}
	return s.usualSTS("").assumeWithToken(role{arn: arn, session: vars["AWS_ROLE_SESSION_NAME"]}, file), nil
}

// assumedRole is S3A's own way to assume a role, by fs.s3a.assumed.role.*.
func (s settings) assumedRole() (login, error) {
	get := func(name string) string { return s.get("assumed.role." + name) }
	callerKey := s.key("assumed.role.credentials.provider")
	switch {
	case get("arn") == "":
		return nil, fmt.Errorf("Unset property %s", s.key("assumed.role.arn"))
	case strings.Contains(s.Conf.Get(callerKey, ""), "AssumedRoleCredentialProvider"):
		return nil, s.Conf.Invalid(callerKey, "a provider that can do without the role")
	}
	service := s.usualSTS("")
	if host := get("sts.endpoint"); host != "" && host != "sts.amazonaws.com" {
		service.url, service.region = "https://"+host, cmp.Or(get("sts.endpoint.region"), regionOf(host), service.region)
	}
	duration, err := s.Conf.Duration(s.key("assumed.role.session.duration"), 30*time.Minute, time.Second)
	if err != nil {
		return nil, err
	}
	caller, err := s.loginBy(callerKey, "SimpleAWSCredentialsProvider", "EnvironmentVariableCredentialsProvider")
	return service.assume(role{get("arn"), get("session.name"), strconv.Itoa(int(duration.Seconds())), get("external.id"), get("policy")}, caller), err
}
