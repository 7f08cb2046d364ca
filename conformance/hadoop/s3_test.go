package hadoop_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

const s3a = "spark.hadoop.fs.s3a."

func bucket(t *testing.T, vars env.Vars, spark properties) folder {
	t.Helper()
	host := bareHost(t)
	host.Vars = vars
	return folder{connect(t, host, spark), storage.ParsePath("s3a://lab/")}
}

func TestS3(t *testing.T) {
	server := lab.StartS3(t)
	reach := func(more properties) properties {
		spark := properties{s3a + "endpoint": server.Endpoint, s3a + "path.style.access": "true"}
		for key, value := range more {
			spark[s3a+key] = value
		}
		return spark
	}
	t.Run("credentials", func(t *testing.T) {
		keys := env.Vars{"AWS_ACCESS_KEY_ID": server.AccessKey, "AWS_SECRET_ACCESS_KEY": server.SecretKey}
		const provider = "aws.credentials.provider"
		for name, f := range map[string]folder{
			"variables": bucket(t, keys, reach(nil)),
			"provider":  bucket(t, keys, reach(properties{"secret.key": "wrong", provider: "com.amazonaws.auth.EnvironmentVariableCredentialsProvider"})),
			"bucket": bucket(t, nil, reach(properties{
				"access.key": server.AccessKey, "secret.key": "wrong", "bucket.lab.secret.key": server.SecretKey, "bucket.other.acl.default": "Private",
				"endpoint": strings.TrimPrefix(server.Endpoint, "http://"), "connection.ssl.enabled": "false",
			})),
			"web identity": bucket(t, webIdentity(t, server), reach(properties{provider: "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"})),
		} {
			check(t, f.put(t.Context(), "by/"+name, name))
			if got := server.Objects(t)["by/"+name]; got != name {
				t.Errorf("%s: the server holds %q", name, got)
			}
		}
		err := bucket(t, nil, reach(properties{"access.key": server.AccessKey, "secret.key": "wrong"})).put(t.Context(), "denied", "")
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("with a wrong key: %v", err)
		}
	})
	f := bucket(t, nil, server.Conf())
	t.Run("contract", func(t *testing.T) { contract(t, f.FS, f.Path) })
	t.Run("memory", func(t *testing.T) { wantFlatMemory(t, f) })
}

// webIdentity starts a token service that trades one token for the server's keys.
func webIdentity(t *testing.T, server *lab.S3) env.Vars {
	const role, token = "arn:aws:iam::123456789012:role/spark", "the-pod's-token"
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("RoleArn") != role || r.FormValue("WebIdentityToken") != token {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
			<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken></SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>
			</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, server.AccessKey, server.SecretKey)
	}))
	t.Cleanup(service.Close)
	return env.Vars{
		"AWS_ROLE_ARN": role, "AWS_ENDPOINT_URL_STS": service.URL,
		"AWS_WEB_IDENTITY_TOKEN_FILE": lab.WriteFile(t, filepath.Join(t.TempDir(), "token"), token),
	}
}

func mockBucket(t *testing.T, server *httptest.Server) folder {
	t.Cleanup(server.Close)
	return bucket(t, nil, properties{
		s3a + "endpoint": server.URL, s3a + "path.style.access": "true", s3a + "access.key": "id", s3a + "secret.key": "secret", s3a + "session.token": "session",
	})
}

func TestS3SignsForTheBucketsRegion(t *testing.T) {
	t.Parallel()
	var stored atomic.Bool
	f := mockBucket(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		stored.Store(r.Method == http.MethodPut && r.Header.Get("X-Amz-Security-Token") == "session")
	})))
	if err := f.put(t.Context(), "a", "text"); err != nil || !stored.Load() {
		t.Errorf("stored: %v, error: %v", stored.Load(), err)
	}
}

func TestS3VerifiesTheCertificate(t *testing.T) {
	t.Parallel()
	f := mockBucket(t, httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a request reached a server that nobody vouches for")
	})))
	wantError(t, f.put(t.Context(), "a", "text"), "certificate")
}
