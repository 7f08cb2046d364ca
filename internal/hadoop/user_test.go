package hadoop_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
)

func TestUsersThatCannotBeHad(t *testing.T) {
	const mode = "hadoop.security.authentication"
	kerberos := map[string]string{mode: "Kerberos"}
	for _, c := range []struct {
		vars         env.Vars
		settings     map[string]string
		keytab, want string
		refusal      bool
	}{
		{vars: env.Vars{"HADOOP_TOKEN": "!"}, want: "HADOOP_TOKEN", refusal: true},
		{vars: env.Vars{"HADOOP_SASL_MECHANISM": "SCRAM-SHA-256"}, settings: kerberos, want: "SCRAM", refusal: true},
		{settings: map[string]string{mode: "token"}, want: mode, refusal: true},
		{vars: env.Vars{"KRB5CCNAME": "KEYRING:persistent:1"}, settings: kerberos, want: "KEYRING", refusal: true},
		{vars: env.Vars{"SPARK_SUBMIT_OPTS": "-Djava.security.krb5.kdc=localhost"}, settings: kerberos, want: "krb5.kdc", refusal: true},
		{
			vars:     env.Vars{"HADOOP_USER_NAME": "a@B"},
			settings: map[string]string{"hadoop.security.auth_to_local": "RULE:[1:$1](a*+)"}, want: "only Java reads", refusal: true,
		},
		{vars: env.Vars{"HADOOP_TOKEN_FILE_LOCATION": "junk"}, want: "junk: not a Hadoop token file"},
		{vars: env.Vars{"KRB5_CONFIG": "broken.conf"}, settings: kerberos, want: "broken.conf:2: "},
		{settings: kerberos, keytab: "junk", want: "junk is not a keytab"},
		{settings: kerberos, keytab: "empty", want: "empty is not a keytab"},
		{settings: kerberos, keytab: "absent", want: "reading the keytab"},
	} {
		host := hostWith(t, map[string]string{"junk": "junk", "empty": "", "broken.conf": "[realms]\nno value\n"})
		host.Vars["KRB5_CONFIG"] = "absent.conf"
		maps.Copy(host.Vars, c.vars)
		_, err := hadoop.NewUser(host, load(t, host, c.settings), "alice@A.TEST", c.keytab)
		if err == nil || !strings.Contains(err.Error(), c.want) || refused(err) != c.refusal {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
