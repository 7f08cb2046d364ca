package lab

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// S3 is SeaweedFS's S3 server on loopback. It checks signatures.
type S3 struct {
	// Endpoint is a URL without a path.
	Endpoint, Bucket     string
	AccessKey, SecretKey string
	filer                string
}

// StartS3 starts a server with one empty bucket, which stops when the test ends.
// It holds back writes until it has been up for about 15 seconds.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	weed := filepath.Join(Conda(t, "seaweedfs-4.18", "seaweedfs=4.18"), "weed")
	dir, s3Port, filerPort := t.TempDir(), FreePort(t), FreePort(t)
	s := &S3{
		Endpoint: fmt.Sprintf("http://127.0.0.1:%d", s3Port), Bucket: "lab",
		AccessKey: "lab-access", SecretKey: "lab-secret",
		filer: fmt.Sprintf("127.0.0.1:%d", filerPort),
	}
	identities := WriteFile(t, filepath.Join(dir, "s3.json"), fmt.Sprintf(
		`{"identities": [{"name": "lab", "actions": ["Admin"], "credentials": [{"accessKey": %q, "secretKey": %q}]}]}`,
		s.AccessKey, s.SecretKey))
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.minFreeSpace=0",
		"-s3", "-s3.config=" + identities, "-s3.port.iceberg=0",
		fmt.Sprint("-s3.port=", s3Port), fmt.Sprint("-filer.port=", filerPort),
	}
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port.grpc", "s3.port.grpc"} {
		args = append(args, fmt.Sprintf("-%s=%d", flag, FreePort(t)))
	}
	t.Cleanup(func() { removeSockets(args) })
	Start(t, Command(Vars(t, ""), weed, args...)).Await("Start Seaweed S3 API Server")
	Eventually(t, "the S3 server", func() bool {
		status, _ := askServer(http.MethodGet, s.Endpoint)
		return status != 0
	})
	if status, body := askServer(http.MethodPost, s.filerURL("")); status != http.StatusCreated {
		t.Fatalf("making the bucket: %d %s", status, body)
	}
	return s
}

// removeSockets removes those that the server, when killed, leaves for its ports.
func removeSockets(flags []string) {
	for _, flag := range flags {
		if name, port, _ := strings.Cut(flag, "="); strings.Contains(name, ".port") {
			sockets, _ := filepath.Glob("/tmp/seaweedfs-*-" + port + ".sock")
			for _, socket := range sockets {
				_ = os.Remove(socket)
			}
		}
	}
}

// Conf returns the Spark settings that point s3a: at the server.
func (s *S3) Conf() map[string]string {
	return map[string]string{
		"spark.hadoop.fs.s3a.endpoint":          s.Endpoint,
		"spark.hadoop.fs.s3a.path.style.access": "true",
		"spark.hadoop.fs.s3a.access.key":        s.AccessKey,
		"spark.hadoop.fs.s3a.secret.key":        s.SecretKey,
	}
}

// Objects returns the content of every object by key, read behind the S3 API.
func (s *S3) Objects(t testing.TB) map[string]string {
	t.Helper()
	objects := map[string]string{}
	for folders := []string{""}; len(folders) > 0; folders = folders[1:] {
		var listing struct {
			Entries []struct {
				FullPath string
				Mode     fs.FileMode
			}
		}
		if _, body := askServer(http.MethodGet, s.filerURL(folders[0])+"?limit=100000"); body != "" {
			if err := json.Unmarshal([]byte(body), &listing); err != nil {
				t.Fatalf("listing %q: %v", folders[0], err)
			}
		}
		for _, entry := range listing.Entries {
			key := strings.TrimPrefix(entry.FullPath, "/buckets/"+s.Bucket+"/")
			if entry.Mode.IsDir() {
				folders = append(folders, key+"/")
			} else {
				_, objects[key] = askServer(http.MethodGet, s.filerURL(key))
			}
		}
	}
	return objects
}

func (s *S3) filerURL(key string) string {
	return (&url.URL{Scheme: "http", Host: s.filer, Path: "/buckets/" + s.Bucket + "/" + key}).String()
}

// askServer returns the status 0 if there is no reply.
func askServer(method, address string) (status int, body string) {
	request, err := http.NewRequest(method, address, nil)
	if err != nil {
		return 0, err.Error()
	}
	request.Header.Set("Accept", "application/json")
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(content)
}
