package hadoop_test

import (
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// TestBuckets holds the object stores to what every file system has to do. What
// is particular to them is in conformance/storage.
func TestBuckets(t *testing.T) {
	s3, azurite, gcs := lab.StartS3(t), lab.StartAzurite(t), lab.StartGCS(t)
	for _, server := range []struct {
		root string
		conf properties
	}{{azurite.Root, azurite.Conf()}, {gcs.Root, gcs.Conf()}, {"s3a://" + s3.Bucket, s3.Conf()}} {
		host := bareHost(t)
		host.Vars = lab.Vars(t, "")
		f := folder{connect(t, host, server.conf), storage.ParsePath(server.root + "/")}
		t.Run(f.Scheme, func(t *testing.T) {
			contract(t, f.FS, f.Path)
			wantFlatMemory(t, f)
		})
	}
}
