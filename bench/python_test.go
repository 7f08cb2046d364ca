package bench

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

// pandas returns an index that has pandas and what it needs, and a requirements file for it.
func pandas(b *testing.B) (index *lab.Index, requirements string) {
	index = lab.StartIndex(b, nil)
	for _, wheel := range []string{"pandas==2.3.3", "numpy==2.2.6", "python-dateutil==2.9.0.post0", "pytz==2025.2", "tzdata==2025.2", "six==1.17.0"} {
		index.AddReal(wheel)
	}
	return index, lab.WriteFile(b, filepath.Join(b.TempDir(), "requirements.txt"), "pandas\n")
}

// BenchmarkRequirements submits a script with packages that are unchanged, and with none.
func BenchmarkRequirements(b *testing.B) {
	index, requirements := pandas(b)
	home, script := lab.Spark(b, lab.Newest()), lab.Root()+"/examples/pi.py"
	compare := func(where string, vars env.Vars, args ...string) {
		index.Configure(vars)
		command := func(flags ...string) func() *exec.Cmd {
			return func() *exec.Cmd {
				return lab.Command(vars, lab.Bin(b)+"/spark-submit", slices.Concat(flags, args, []string{script})...)
			}
		}
		with, without := command("--requirements", requirements), command()
		var withs, withouts []Sample
		// The first rounds install, upload, and warm the servers up.
		for round := range warmUpRuns + 41 {
			if one, other := Repeat(b, 1, with), Repeat(b, 1, without); round >= warmUpRuns {
				withs, withouts = append(withs, one), append(withouts, other)
			}
		}
		one, other := Median(withs).Wall, Median(withouts).Wall
		Note(Figure{
			What: where + ", with unchanged `--requirements` and without", Target: "under 2 times", Met: one < 2*other,
			Value: fmt.Sprintf("%s, %s: %.2f times", Duration(one), Duration(other), float64(one)/float64(other)),
		})
	}
	inCluster := []string{"--deploy-mode", "cluster", "--route", "native"}
	b.Run("local", func(b *testing.B) {
		vars, _ := untilExec(b)
		compare("Client mode, until exec", vars)
	})
	b.Run("standalone", func(b *testing.B) {
		master := lab.StartStandalone(b, lab.Newest())
		compare("Standalone submit", master.Vars(b), append(inCluster, "--master", master.REST, "--conf", "spark.master.rest.enabled=true",
			"--conf", "spark.firesteel.upload.path="+b.TempDir())...)
	})
	b.Run("YARN", func(b *testing.B) {
		compare("YARN submit", lab.StartHadoop(b, lab.HadoopOptions{NoNodeManager: true}).Vars(b, home), append(inCluster, "--master", "yarn",
			"--conf", "spark.yarn.submit.waitAppCompletion=false", "--conf", "spark.yarn.jars=local:/opt/spark/jars/*")...)
	})
	b.Run("Kubernetes", func(b *testing.B) {
		k, s3, vars := lab.StartKubernetes(b), lab.StartS3(b), lab.Vars(b, home)
		k.Configure(b, vars)
		args := append(inCluster, "--master", k.Master, "--conf", "spark.kubernetes.container.image=spark",
			"--conf", "spark.kubernetes.submission.waitAppCompletion=false", "--conf", "spark.kubernetes.file.upload.path=s3a://"+s3.Bucket)
		for key, value := range s3.Conf() {
			args = append(args, "--conf", key+"="+value)
		}
		compare("Kubernetes submit with uploads to S3", vars, args...)
	})
}

// BenchmarkFirstInstall goes from a requirements file to an archive, with every cache empty.
func BenchmarkFirstInstall(b *testing.B) {
	index, requirements := pandas(b)
	packer := lab.Tool(b, "venv-pack-0.2.0", func(dir string) error {
		return lab.Exec("python3", "-m", "pip", "install", "--quiet", "--target", dir, "venv-pack==0.2.0")
	})
	base := lab.Vars(b, lab.Spark(b, lab.Newest()))
	index.Configure(base)
	python, _, _ := strings.Cut(base["PATH"], ":")
	bin := b.TempDir()
	if err := os.Symlink(python+"/python3", bin+"/python3"); err != nil {
		b.Fatal(err)
	}
	measure := func(path, program string, args ...string) string {
		return Duration(Repeat(b, 3, func() *exec.Cmd {
			vars := maps.Clone(base)
			vars["HOME"], vars["PATH"] = b.TempDir(), path+":/usr/bin:/bin"
			return lab.Command(vars, program, args...)
		}).Wall)
	}
	ours := []string{"--dry-run", "--master", "spark://127.0.0.1:1", "--requirements", requirements, "job.py"}
	const byHand = `python3 -m venv env && env/bin/pip install --quiet -r "$1" && PYTHONPATH="$2" python3 -m venv_pack -q -p env -o env.tar.gz`
	Note(Figure{
		What: "pandas, from nothing to an archive: `pip install` and `venv-pack` by hand; `--requirements` with pip; with uv",
		Value: strings.Join([]string{
			measure(bin, "/bin/sh", "-c", byHand, "sh", requirements, packer),
			measure(bin, lab.Bin(b)+"/spark-submit", ours...), measure(bin+":"+lab.UV(b), lab.Bin(b)+"/spark-submit", ours...),
		}, "; "),
	})
}
