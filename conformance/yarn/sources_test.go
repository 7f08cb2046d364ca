package yarn

import (
	"io"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// testObjectStore ships a job whose files are all in a bucket.
func (c *cluster) testObjectStore(t *testing.T, vars env.Vars, user string, s3 *lab.S3) {
	bucket, root := storage.New(c.logIn(t, vars, s3.Conf())), "s3a://"+s3.Bucket+"/etl/"
	defer bucket.Close()
	files := map[string]string{"main.jar": zipOf(t, "META-INF/MANIFEST.MF", "Main-Class: App\n"), "a.txt": "one", "b.txt": "two"}
	for name, content := range files {
		lab.Must(t, bucket.Create(t.Context(), storage.ParsePath(root+name), storage.CreateOptions{}, func(w io.Writer) error {
			_, err := io.WriteString(w, content)
			return err
		}))
	}
	args := []string{"--deploy-mode=cluster", "--queue=parked", noWait, installed("/opt/spark"), "--files=" + root + "*.txt"}
	for key, value := range s3.Conf() {
		args = append(args, "--conf="+key+"="+value)
	}
	result := c.start(t, vars, append(args, root+"main.jar")...).Wait()
	lab.Expect(t, result, 0, "(state: ACCEPTED)")
	for name, content := range files {
		staged, err := c.files.ReadFile(t.Context(), c.path("/user/"+user+"/.sparkStaging/"+idPattern.FindString(result.Stderr)+"/"+name), 1<<20)
		if lab.Must(t, err); string(staged) != content {
			t.Errorf("%s is staged as %q", name, staged)
		}
	}
}
