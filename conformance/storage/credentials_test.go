package storage_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// A login is a way to set up a store, and who the store then sees. In vars and
// conf, @ is the cloud's URL and ~ a folder of credential files.
type login struct{ vars, conf, want string }

const (
	s3a      = "org.apache.hadoop.fs.s3a."
	sdk      = "software.amazon.awssdk.auth.credentials."
	provider = " aws.credentials.provider="
	roleARN  = "arn:aws:iam::123456789012:role/"

	keys        = " access.key=conf secret.key=s "
	keyVars     = " AWS_ACCESS_KEY_ID=variables AWS_SECRET_ACCESS_KEY=s "
	onEC2       = " AWS_EC2_METADATA_DISABLED=false "
	inContainer = " AWS_CONTAINER_CREDENTIALS_FULL_URI=@/container "
	webIdentity = " AWS_ROLE_ARN=" + roleARN + "pod AWS_WEB_IDENTITY_TOKEN_FILE=~/token "
	profiles    = " AWS_SHARED_CREDENTIALS_FILE=~/credentials AWS_CONFIG_FILE=~/config "
	usualChain  = provider + sdk + "DefaultCredentialsProvider"
)

var s3Logins = []login{
	// S3A's own order.
	{keyVars + inContainer + onEC2, keys + "session.token=t", "conf+t"},
	{keyVars + inContainer + onEC2, keys, "conf"},
	{keyVars + "AWS_SESSION_TOKEN=t" + inContainer + onEC2, "", "variables+t"},
	{inContainer + onEC2 + webIdentity + profiles, "", "container()+agent"},
	{onEC2 + webIdentity + profiles, "", "instance+agent"},
	{"", keys + "bucket.s3.access.key=own bucket.other.access.key=other", "own"},
	// Each provider.
	{keyVars, keys + provider + "com.amazonaws.auth.EnvironmentVariableCredentialsProvider," + s3a + "SimpleAWSCredentialsProvider", "variables"},
	{"", keys + "session.token=t" + provider + s3a + "SimpleAWSCredentialsProvider", "conf"},
	{"", keys + provider + s3a + "TemporaryAWSCredentialsProvider," + s3a + "AnonymousAWSCredentialsProvider", "anonymous"},
	{webIdentity, provider + sdk + "WebIdentityTokenFileCredentialsProvider", "pod(from-file)+sts"},
	{"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=/container", "", "container()+agent"},
	{inContainer + "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=~/token", provider + sdk + "ContainerCredentialsProvider", "container(from-file)+agent"},
	{inContainer + "AWS_CONTAINER_AUTHORIZATION_TOKEN=given AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=~/token", "", "container(given)+agent"},
	{inContainer + onEC2, provider + sdk + "InstanceProfileCredentialsProvider", "instance+agent"},
	{inContainer + onEC2, provider + "com.amazonaws.auth.InstanceProfileCredentialsProvider", "container()+agent"},
	{onEC2 + "AWS_EC2_METADATA_SERVICE_ENDPOINT=@/old", "", "instance+agent"},
	{profiles, provider + "com.amazonaws.auth.profile.ProfileCredentialsProvider", "default"},
	{"", provider + s3a + "auth.ProfileAWSCredentialsProvider auth.profile.file=~/credentials auth.profile.name=session", "session+t"},
	{"", keys + provider + s3a + "auth.AssumedRoleCredentialProvider assumed.role.arn=" + roleARN + "etl assumed.role.external.id=x " +
		"assumed.role.session.name=mine assumed.role.policy={}", "etl(conf)[x:mine:1800:{}]+sts"},
	{onEC2, provider + s3a + "auth.AssumedRoleCredentialProvider assumed.role.arn=" + roleARN + "etl " +
		"assumed.role.credentials.provider=" + s3a + "auth.IAMInstanceCredentialsProvider", "etl(instance+agent)+sts"},
	// The SDK's order.
	{keyVars + webIdentity + profiles + inContainer + onEC2, usualChain, "variables"},
	{webIdentity + profiles + inContainer + onEC2, usualChain, "pod(from-file)+sts"},
	{profiles + inContainer + onEC2, usualChain, "default"},
	{profiles + "AWS_PROFILE=absent" + inContainer + onEC2, usualChain, "container()+agent"},
	{onEC2, usualChain, "instance+agent"},
	// Profiles.
	{profiles + "AWS_PROFILE=both", usualChain, "credentials-file"},
	{profiles + "AWS_PROFILE=chained", usualChain, "second(first(session+t)+sts)+sts"},
	{profiles + "AWS_PROFILE=node" + onEC2, usualChain, "node(instance+agent)+sts"},
	{profiles + "AWS_PROFILE=web", usualChain, "web(from-file)+sts"},
	// What a new object is asked to be.
	{"", keys + "encryption.algorithm=AES256 acl.default=BucketOwnerFullControl", "conf X-Amz-Acl=bucket-owner-full-control Encryption=AES256"},
	{"", keys + "server-side-encryption-algorithm=SSE-KMS server-side-encryption.key=old", "conf Encryption=aws:kms Encryption-Aws-Kms-Key-Id=old"},
	{"", keys + "encryption.algorithm=AES256 bucket.s3.server-side-encryption-algorithm=SSE-KMS", "conf Encryption=aws:kms"},
	{"", keys + "encryption.algorithm=DSSE-KMS encryption.key=k encryption.context=a=b",
		"conf Encryption=aws:kms:dsse Encryption-Aws-Kms-Key-Id=k Encryption-Context=eyJhIjoiYiJ9"},
	{"", keys + "encryption.algorithm=SSE-C encryption.key=a2V5",
		"conf Encryption-Customer-Algorithm=AES256 Encryption-Customer-Key=a2V5 Encryption-Customer-Key-Md5=PG4LipwVIkqCKLmpjKFTHQ=="},
}

const (
	serviceAccount = "jwt-bearer(robot@example.com,https://www.googleapis.com/auth/cloud-platform)"
	federation     = "auth.type=WORKLOAD_IDENTITY_FEDERATION_CREDENTIAL_CONFIG_FILE auth.workload.identity.federation.credential.config.file="
)

var gsLogins = []login{
	{"", "", "machine"},
	{"GOOGLE_APPLICATION_CREDENTIALS=~/robot.json", "auth.type=COMPUTE_ENGINE", "machine"},
	{"", "auth.type=UNAUTHENTICATED", "anonymous"},
	{"", "auth.type=SERVICE_ACCOUNT_JSON_KEYFILE auth.service.account.json.keyfile=~/robot.json", serviceAccount},
	{"", "auth.type=USER_CREDENTIALS auth.client.id=i auth.client.secret=s auth.refresh.token=r token.server.url=@/oauth/token", "refresh_token(i,s,r)"},
	// Stock's JVM keeps the first application default credentials that it finds.
	{"GOOGLE_APPLICATION_CREDENTIALS=~/user.json", "auth.type=APPLICATION_DEFAULT token.server.url=@/oauth/token", "refresh_token(i,s,r) X-Goog-User-Project=paying"},
}

const (
	azureHost = "lab.dfs.core.windows.net"
	oauth     = "account.auth.type=OAuth account.oauth2.client.id=i account.oauth.provider.type=org.apache.hadoop.fs.azurebfs.oauth2."
)

var abfsLogins = []login{
	{"", "account.key." + azureHost + "=a2V5 account.auth.type.other.dfs.core.windows.net=Custom", "SharedKey lab"},
	{"", "account.auth.type=OAuth account.auth.type." + azureHost + "=SAS sas.fixed.token=sig=all sas.fixed.token." + azureHost + "=?sv=1&sig=own", "SAS own"},
	{"", "account.auth.type=SAS sas.fixed.token." + azureHost + "=sig=account sas.fixed.token.files." + azureHost + "=sig=container", "SAS container"},
	{"", oauth + "ClientCredsTokenProvider account.oauth2.client.secret=s account.oauth2.client.endpoint=@/oauth/tenant/oauth2/token",
		"client_credentials(i,s,/oauth/tenant/oauth2/token,https://storage.azure.com/)"},
	{"", oauth + "ClientCredsTokenProvider account.oauth2.client.secret=s account.oauth2.client.endpoint=@/oauth/tenant/oauth2/v2.0/token",
		"client_credentials(i,s,/oauth/tenant/oauth2/v2.0/token,https://storage.azure.com/.default)"},
	{"", oauth + "WorkloadIdentityTokenProvider account.oauth2.msi.tenant=tenant account.oauth2.token.file=~/token",
		"client_credentials(i,from-file,/oauth/tenant/oauth2/v2.0/token,https://storage.azure.com/.default)"},
	{"", oauth + "RefreshTokenBasedTokenProvider account.oauth2.refresh.token=r", "refresh_token(i,r)"},
	{"", oauth + "MsiTokenProvider", "managed(i,https://storage.azure.com/)"},
}

var privateKey = sync.OnceValue(func() string {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	der, _ := x509.MarshalPKCS8PrivateKey(key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
})

func (c *cloud) writeCredentials(t *testing.T) (dir string) {
	dir = t.TempDir()
	federated := fmt.Sprintf(`"type": "external_account", "audience": "//iam.googleapis.com/pool", "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
		"token_url": "%s/oauth/token", "credential_source": {"file": "%s/token"}`, c.SecureURL, dir)
	for name, content := range map[string]string{
		"token": "from-file",
		"credentials": "# Keys.\n[default]\naws_access_key_id = default ; a comment\naws_secret_access_key=s\n\n" +
			"[session]\r\naws_access_key_id=session\r\naws_secret_access_key=s\r\naws_session_token=t\r\n[both]\naws_access_key_id=credentials-file\n",
		"config": "[profile both]\naws_access_key_id=config-file\naws_secret_access_key=s\ns3 =\n  aws_secret_access_key =\n[both]\nrole_arn=ignored\n" +
			"[profile  first ]\nrole_arn=" + roleARN + "first\nsource_profile=session\n[profile chained]\nrole_arn=" + roleARN + "second\nsource_profile=first\n" +
			"[profile node]\nrole_arn=" + roleARN + "node\ncredential_source=Ec2InstanceMetadata\n" +
			"[profile web]\nrole_arn=" + roleARN + "web\nweb_identity_token_file=" + dir + "/token\n" +
			"[profile loop]\nrole_arn=" + roleARN + "loop\nsource_profile=loop\n[profile tool]\ncredential_process=false\n",
		"robot.json": fmt.Sprintf(`{"type": "service_account", "client_id": "1", "client_email": "robot@example.com", "private_key_id": "1",
			"private_key": %q, "token_uri": "%s/oauth/token"}`, privateKey(), c.URL),
		"user.json":         `{"type": "authorized_user", "client_id": "i", "client_secret": "s", "refresh_token": "r", "quota_project_id": "paying"}`,
		"federated.json":    "{" + federated + "}",
		"impersonated.json": "{" + federated + `, "service_account_impersonation_url": "` + c.SecureURL + `/v1/projects/-/serviceAccounts/robot:generateAccessToken"}`,
	} {
		lab.WriteFile(t, filepath.Join(dir, name), content)
	}
	return dir
}

// trustOptions make a JVM, and so Firesteel, trust httptest's certificate.
func trustOptions(t *testing.T) []string {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	store := must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{server.Certificate()}, "password"))(t)
	return []string{"-Djavax.net.ssl.trustStore=" + lab.WriteFile(t, filepath.Join(t.TempDir(), "trust.p12"), string(store)), "-Djavax.net.ssl.trustStorePassword=password"}
}

// question points every endpoint of a scheme at the cloud, under the login's own settings.
func (c *cloud) question(t *testing.T, scheme string, l login) question {
	fill := strings.NewReplacer("@", c.URL, "~", c.writeCredentials(t)).Replace
	q := question{Kind: "stat", Env: env.ParseVars(strings.Fields(fill(
		"AWS_REGION=us-east-1 AWS_ENDPOINT_URL_STS=@ AWS_EC2_METADATA_SERVICE_ENDPOINT=@ AWS_CONTAINER_SERVICE_ENDPOINT=@ " + l.vars)))}
	q.Env["GCE_METADATA_HOST"] = strings.TrimPrefix(c.URL, "http://")
	switch scheme {
	case "s3a":
		q.Kind, q.Args = "create", []string{"s3a://s3/a"}
		q.Conf = hadoopSettings("fs.s3a.", fill("endpoint=@ path.style.access=true "+l.conf))
	case "gs":
		q.Args = []string{"gs://bucket/a"}
		q.Conf = hadoopSettings("fs.gs.", fill("storage.root.url=@/ "+l.conf))
	default:
		q.Args = []string{"abfss://files@" + azureHost + "/a"}
		q.Conf = hadoopSettings("fs.azure.", fill("account.hns.enabled=true ssl.channel.mode=Default_JSSE account.oauth2.msi.endpoint=@/msi "+
			"account.oauth2.msi.authority=@/oauth account.oauth2.refresh.token.endpoint=@/oauth/token "+l.conf+" abfs.endpoint=")+strings.TrimPrefix(c.SecureURL, "https://"))
	}
	return q
}

// try does what the oracle would.
func try(t *testing.T, files *storage.FS, q question) error {
	if q.Kind == "create" {
		return put(t.Context(), files, q.Args[0], strings.NewReader(""))
	}
	if _, err := files.Stat(t.Context(), storage.ParsePath(q.Args[0])); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func eachLogin(do func(scheme string, l login)) {
	for scheme, logins := range map[string][]login{"s3a": s3Logins, "gs": gsLogins, "abfss": abfsLogins} {
		for _, l := range logins {
			do(scheme, l)
		}
	}
}

func TestLogins(t *testing.T) {
	t.Parallel()
	c, trust := startCloud(t), trustOptions(t)
	eachLogin(func(scheme string, l login) {
		q := c.question(t, scheme, l)
		err := try(t, connect(t, q.Env, q.Conf, trust...), q)
		if got := c.take(); err != nil || got != l.want {
			t.Errorf("%s with %s %s:\nthe store saw %q, want %q; error: %v", scheme, l.vars, l.conf, got, l.want, err)
		}
	})
}

// TestLoginsOfStock is where the expected values of TestLogins come from.
func TestLoginsOfStock(t *testing.T) {
	t.Parallel()
	var questions []question
	var clouds []*cloud
	var logins []login
	eachLogin(func(scheme string, l login) {
		c := startCloud(t)
		questions, clouds, logins = append(questions, c.question(t, scheme, l)), append(clouds, c), append(logins, l)
	})
	for i, a := range askConnectors(t, trustOptions(t), questions) {
		if got, l := clouds[i].take(), logins[i]; a.Error != "" || got != l.want {
			t.Errorf("%s with %s %s:\nthe store saw %q, want %q; error: %s", questions[i].Args, l.vars, l.conf, got, l.want, a.Error)
		}
	}
}

// TestLoginsOfOtherConnectors has what the oracle's connectors cannot show.
func TestLoginsOfOtherConnectors(t *testing.T) {
	t.Parallel()
	c := startCloud(t)
	for _, l := range []login{
		{"", "auth.service.account.enable=true auth.service.account.json.keyfile=~/robot.json", serviceAccount},
		{"GOOGLE_APPLICATION_CREDENTIALS=~/robot.json", "", serviceAccount},
		{"", "auth.type=APPLICATION_DEFAULT", "machine"},
		{"", "auth.service.account.enable=false auth.null.enable=true", "anonymous"},
		// Google's connector trusts only Google's own authorities for these.
		{"", federation + "~/federated.json", "token-exchange(from-file)"},
		{"", federation + "~/impersonated.json", "robot(token-exchange(from-file))"},
	} {
		q := c.question(t, "gs", l)
		if err := try(t, connect(t, q.Env, q.Conf, trustOptions(t)...), q); err != nil || c.take() != l.want {
			t.Errorf("gs with %s %s: the store did not see %q; error: %v", l.vars, l.conf, l.want, err)
		}
	}
	for class, want := range map[string]string{s3a + "S3AFileSystem": "instance+agent", "com.amazon.ws.emr.hadoop.fs.EmrFileSystem": "pod(from-file)+sts"} {
		q := c.question(t, "s3a", login{vars: webIdentity + onEC2})
		files := connect(t, q.Env, merged(q.Conf, hadoopSettings("fs.", "s3.impl="+class+" s3.consistent=false s3n.endpoint="+c.URL)))
		if err := put(t.Context(), files, "s3://s3/a", strings.NewReader("")); err != nil || c.take() != want {
			t.Errorf("s3: as %s: the store did not see %q; error: %v", class, want, err)
		}
	}
}

func TestEncryptionByEMRHandsOver(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lab.WriteFile(t, filepath.Join(dir, "emrfs-site.xml"),
		"<configuration><property><name>fs.s3.enableServerSideEncryption</name><value>true</value></property></configuration>")
	files := connect(t, env.Vars{"HADOOP_CONF_DIR": dir}, hadoopSettings("fs.", "s3.impl=com.amazon.ws.emr.hadoop.fs.EmrFileSystem s3n.endpoint=127.0.0.1:1"))
	wantRefusal(t, files.Check(storage.ParsePath("s3://b/a")), "fs.s3.enableServerSideEncryption")
}

func TestRoleFromAChosenEndpoint(t *testing.T) {
	t.Parallel()
	c := startCloud(t)
	q := c.question(t, "s3a", login{vars: "AWS_ENDPOINT_URL_STS=http://127.0.0.1:1", conf: keys + provider + s3a + "auth.AssumedRoleCredentialProvider " +
		"assumed.role.arn=" + roleARN + "etl assumed.role.sts.endpoint.region=eu-west-1 assumed.role.sts.endpoint=" + strings.TrimPrefix(c.SecureURL, "https://")})
	check(t, try(t, connect(t, q.Env, q.Conf, trustOptions(t)...), q))
	if got := c.take(); got != "etl(conf)+sts" {
		t.Errorf("the store saw %q", got)
	}
}

func TestFailedLoginsHandOver(t *testing.T) {
	t.Parallel()
	c, trust := startCloud(t), trustOptions(t)
	wrongToken := lab.WriteFile(t, filepath.Join(t.TempDir(), "token"), "wrong\n")
	for scheme, logins := range map[string][]login{
		"s3a": {
			{"", "", "none of the providers in fs.s3a.aws.credentials.provider"},
			{onEC2 + "AWS_EC2_METADATA_SERVICE_ENDPOINT=http://127.0.0.1:1", "", "no credentials from the instance profile"},
			{webIdentity + onEC2 + "AWS_WEB_IDENTITY_TOKEN_FILE=" + wrongToken, usualChain, "InvalidIdentityToken"},
			{webIdentity + "AWS_WEB_IDENTITY_TOKEN_FILE=~/absent", usualChain, "absent: no such file"},
			{profiles + "AWS_PROFILE=loop", usualChain, "the AWS profile loop"},
			{profiles + "AWS_PROFILE=tool" + onEC2, usualChain, "credential_process"},
			{"AWS_CONFIG_FILE=~/robot.json", usualChain, "robot.json:1 "},
			{"AWS_ACCESS_KEY=a AWS_SECRET_KEY=b" + onEC2, "", "AWS_ACCESS_KEY "},
			{"", keys + "endpoint=http://127.0.0.1:1", "no reply from 127.0.0.1:1"},
		},
		"gs": {
			{"", "auth.service.account.json.keyfile=~/absent", "cannot be read"},
			{"GOOGLE_APPLICATION_CREDENTIALS=~/config", "", "not a JSON file"},
		},
		"abfss": {
			{"", oauth + "ClientCredsTokenProvider account.oauth2.client.secret=wrong-secret account.oauth2.client.endpoint=@/oauth/token", "HTTP 401 invalid_client"},
			{"", oauth + "ClientCredsTokenProvider", "client.endpoint is not set"},
		},
	} {
		for _, l := range logins {
			q := c.question(t, scheme, l)
			err := connect(t, q.Env, q.Conf, trust...).CheckWrite(t.Context(), storage.ParsePath(q.Args[0]))
			if wantRefusal(t, err, l.want); err != nil && strings.Contains(err.Error(), "wrong") {
				t.Errorf("a secret is in %q", err)
			}
		}
	}
	q := c.question(t, "abfss", login{conf: "account.auth.type=SAS sas.fixed.token=sig=wrong"})
	err := try(t, connect(t, q.Env, q.Conf), q)
	if wantRefusal(t, err, "certificate"); err != nil && strings.Contains(err.Error(), "wrong") {
		t.Errorf("a secret is in %q", err)
	}
	if seen := c.take(); seen != "" {
		t.Errorf("the store saw %s", seen)
	}
}

func TestLoadedSecretsAreMasked(t *testing.T) {
	t.Parallel()
	c := startCloud(t)
	q := c.question(t, "s3a", login{vars: webIdentity, conf: usualChain})
	files := connect(t, q.Env, q.Conf)
	check(t, try(t, files, q))
	if text := files.Redactor.Text("from-file " + issuedSecret); strings.Contains(text, "from-") {
		t.Errorf("masked, the token and the key read %q", text)
	}
}

// The request's environment has keys of its own, or none.
func TestTheProcessEnvironmentIsIgnored(t *testing.T) {
	c := startCloud(t)
	for name, value := range env.ParseVars(strings.Fields(keyVars + "HTTP_PROXY=http://127.0.0.1:1 AWS_EC2_METADATA_DISABLED=true")) {
		t.Setenv(name, value)
	}
	q := c.question(t, "s3a", login{vars: onEC2, conf: usualChain})
	check(t, try(t, connect(t, q.Env, q.Conf), q))
	if got := c.take(); got != "instance+agent" {
		t.Errorf("the store saw %q", got)
	}
}
