package kubernetes

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// driverRuns submits with --logs, and plays the kubelet with real Spark.
func (s *site) driverRuns(t *testing.T) {
	for _, version := range lab.Profiles() {
		t.Run("java-"+version, func(t *testing.T) {
			numbers := lab.WriteFile(t, filepath.Join(t.TempDir(), "numbers.txt"), "1\n2\n39\n")
			j := s.newJob(t, version).set(`spark.my.setting= é \ a=b:#`, "~driverEnv.GREETING=hello")
			j.app = []string{lab.JobJar(t, "testdata/Count.java"), "two words"}
			j.options = append(j.options, "--class", "Count", "--files", numbers)
			j.expectResult(`sum=42 argument=[two words] setting=[é \ a=b:#] variable=[hello]`)
		})
	}
	t.Run("python", func(t *testing.T) {
		j := s.newJob(t, lab.Newest())
		j.app = []string{filepath.Join(lab.Root(), "conformance/kubernetes/testdata/count.py")}
		j.options = append(j.options, "--py-files", "helper.py")
		j.expectResult("sum=55")
	})
}

func (j *job) expectResult(line string) {
	j.t.Helper()
	const volume = "~driver.volumes.hostPath.uploads."
	j.withUploads().set(volume+"options.path="+j.uploadDir(), volume+"mount.path="+j.uploadDir())
	client := j.set("~driver.master=local[2]", "spark.ui.enabled=false", "spark.driver.memory=512m").start("--logs")
	client.Await("Waiting for application")
	lab.ExpectNoHint(j.t, client.Cmd)
	pod := j.pod()
	j.Bind(j.t, j.namespace, pod.Name)
	j.StartPod(j.t, j.namespace, pod.Name)
	driver := j.runContainer(pod)
	for text := range strings.Lines(driver.Stdout + driver.Stderr) {
		j.Log(j.namespace, pod.Name, pod.Spec.Containers[0].Name, strings.TrimSuffix(text, "\n"))
	}
	j.EndPod(j.t, j.namespace, pod.Name, driver.Exit)
	if result := client.Wait(); result.Exit != 0 || !strings.Contains(result.Stdout, line+"\n") {
		j.t.Errorf("exit status %d, want 0 and %q:\n%s%s", result.Exit, line, result.Stdout, result.Stderr)
	}
}

func (j *job) runContainer(pod corev1.Pod) lab.Result { return lab.Run(j.t, j.container(pod)) }

// container is the command that the kubelet and the image's entry point would
// run, with the mounts under a temporary root. A folder of the host stays where it is.
func (j *job) container(pod corev1.Pod) *exec.Cmd {
	container, root := pod.Spec.Containers[0], j.t.TempDir()
	var moves []string
	for _, mount := range container.VolumeMounts {
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if volume.HostPath == nil {
			moves = append(moves, mount.MountPath, root+mount.MountPath)
		}
		if source := volume.ConfigMap; source != nil {
			var stored corev1.ConfigMap
			j.Do(j.t, http.MethodGet, "/api/v1/namespaces/"+j.namespace+"/configmaps/"+source.Name, nil, &stored)
			for _, item := range source.Items {
				lab.WriteFile(j.t, filepath.Join(root, mount.MountPath, item.Path), stored.Data[item.Key])
			}
		}
	}
	rooted := strings.NewReplacer(moves...)
	home := lab.Spark(j.t, j.version)
	vars := lab.Vars(j.t, home)
	vars["SPARK_SUBMIT_OPTS"] = strings.Join(lab.QuickJVM, " ")
	for _, variable := range container.Env {
		vars[variable.Name] = rooted.Replace(variable.Value)
	}
	if container.Args[0] != "driver" {
		j.t.Fatalf("the entry point does not know %q", container.Args)
	}
	// The name of the Service resolves only in a cluster.
	args := []string{"--conf", "spark.driver.bindAddress=127.0.0.1", "--conf", "spark.driver.host=127.0.0.1", "--deploy-mode", "client"}
	if j.version < "3.4" { // Those take no local master from spark.kubernetes.driver.master.
		args = append(args, "--master", "local[2]")
	}
	for _, arg := range container.Args[1:] {
		args = append(args, rooted.Replace(arg))
	}
	return lab.Command(vars, home+"/bin/spark-submit", args...)
}
