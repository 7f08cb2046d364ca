package submit

import (
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/java/uri"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// fileSystems are Hadoop's, as the job's user reaches them.
type fileSystems struct {
	target cluster.Target
	// user and fs are nil until connect.
	user *hadoop.User
	fs   *storage.FS
}

// connect reads Hadoop's configuration, the first time.
func (f *fileSystems) connect() error {
	if f.fs != nil {
		return nil
	}
	t := f.target
	conf, err := hadoop.Load(t.Host, t.Properties, t.Conf)
	if err != nil {
		return err
	}
	identity := hadoop.Identity{Principal: t.Conf["spark.kerberos.principal"], ProxyUser: t.ProxyUser, Hide: t.Redactor.Hide}
	if keytab := t.Conf["spark.kerberos.keytab"]; keytab != "" {
		identity.Keytab = uri.Resolve(t.Host.Dir, keytab).Path()
	}
	if f.user, err = hadoop.LogIn(t.Host, conf, identity); err != nil {
		return err
	}
	f.fs = storage.New(t.Host, conf, f.user)
	f.fs.Redactor = t.Redactor
	return nil
}

func (f *fileSystems) close() {
	if f.fs != nil {
		f.fs.Close()
		f.user.Close()
	}
}
