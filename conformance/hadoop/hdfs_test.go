package hadoop_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// client returns a user's view of a cluster, with changes to its site files.
func client(t *testing.T, h *lab.Hadoop, vars, changes properties) folder {
	t.Helper()
	host := bareHost(t)
	host.Vars = h.Vars(t, "")
	host.Vars["HADOOP_CONF_DIR"] = h.Conf(t, changes)
	maps.Copy(host.Vars, vars)
	files := connect(t, host, nil)
	return folder{files, files.Home(files.Default())}
}

// aliceAt is the client of an ordinary user on a cluster without Kerberos.
func aliceAt(t *testing.T, h *lab.Hadoop, changes properties) folder {
	t.Helper()
	return client(t, h, properties{"HADOOP_USER_NAME": "alice"}, changes)
}

func noiseBytes(size int64) []byte {
	content, _ := io.ReadAll(noise(size)) // It never fails.
	return content
}

// wantStored has Hadoop's own client read a file, and then ours.
func wantStored(t *testing.T, h *lab.Hadoop, f folder, name string, content []byte) {
	t.Helper()
	fetched := filepath.Join(t.TempDir(), "fetched")
	h.Shell(t, "-get", f.Join(name).Path, fetched)
	if got := lab.ReadFile(t, fetched); got != string(content) {
		t.Errorf("Hadoop reads %d bytes of %s that are not the %d that were written", len(got), name, len(content))
	}
	if got := f.get(t, name); got != string(content) {
		t.Errorf("we read %d bytes of %s that are not the %d that were written", len(got), name, len(content))
	}
}

const blockSize = 8 << 20

// TestHDFS is not parallel, since it measures memory.
func TestHDFS(t *testing.T) {
	h := lab.StartHadoop(t, lab.HadoopOptions{NoYARN: true, Standby: true, Zones: true, DataNodes: 3, Site: properties{
		"dfs.blocksize": fmt.Sprint(blockSize), "dfs.ls.limit": "2", "dfs.block.access.token.enable": "true",
	}})
	t.Run("memory", func(t *testing.T) { wantFlatMemory(t, aliceAt(t, h, nil)) })
	t.Run("healthy", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, *lab.Hadoop){
			"contract": func(t *testing.T, h *lab.Hadoop) {
				home := aliceAt(t, h, nil)
				contract(t, home.FS, home.Path)
			},
			"NameNodes": findsTheActiveNameNode, "permissions": keepsPermissions, "sizes": writesEverySize, "ranges": readsRanges,
			"zones": writesInZones, "slow source": outwaitsSlowSource, "open file": refusesOpenFile,
			"calls": countsCalls, "retries": repeatsCalls, "corruption": readsPastCorruption,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, h)
			})
		}
	})
	t.Run("DataNode frozen", func(t *testing.T) { survivesSilence(t, h) })
	survivesDataNodes(t, h) // The DataNodes that it starts again last as long as t.
	t.Run("NameNode killed", func(t *testing.T) { survivesFailover(t, h) })
}

func findsTheActiveNameNode(t *testing.T, h *lab.Hadoop) {
	check(t, aliceAt(t, h, properties{"dfs.namenode.rpc-address.lab.nn1": lab.Serve(t, func(net.Conn) {})}).put(t.Context(), "failover", "text"))
	f := aliceAt(t, h, properties{"dfs.ha.namenodes.lab": "nn1", "dfs.client.failover.max.attempts": "2", "dfs.client.failover.sleep.base.millis": "1"})
	if err := f.put(t.Context(), "never", ""); !rpc.Threw(err, "StandbyException") {
		t.Errorf("with no active NameNode: %v", err)
	}

	// Two relays to the active one stand for Routers, which all answer.
	for key, want := range map[string]int{"unrelated": 1, "dfs.client.failover.random.order": 2, "dfs.client.failover.random.order.lab": 2} {
		asked, changes := make(chan string, 40), properties{key: "true"}
		for _, id := range []string{"nn1", "nn2"} {
			changes["dfs.namenode.rpc-address.lab."+id] = relayNameNode(t, h.NameNode, func(call nameNodeCall) []byte {
				asked <- id
				return call.forward()
			})
		}
		first := map[string]bool{}
		for range cap(asked) {
			f := aliceAt(t, h, changes)
			must(f.Stat(t.Context(), f.Default()))(t)
			first[<-asked] = true
		}
		if len(first) != want {
			t.Errorf("with %s, the first to be asked were %v", key, first)
		}
	}
}

func keepsPermissions(t *testing.T, h *lab.Hadoop) {
	home := aliceAt(t, h, nil)
	check(t, home.MkdirAll(t.Context(), home.Join("private"), 0o700))
	h.Shell(t, "-setfacl", "-m", "default:other::---", home.Join("private").Path)
	check(t, home.Create(t.Context(), home.Join("private/twice"), storage.CreateOptions{Mode: 0o644, Replication: 2}, func(io.Writer) error { return nil }))
	check(t, home.SetModTime(t.Context(), home.Join("private/twice"), time.UnixMilli(1700000000123)))
	if got := h.Shell(t, "-stat", "%u %a %r %Y", home.Join("private/twice").Path); got != "alice 644 2 1700000000123\n" {
		t.Errorf("Hadoop has %q", got)
	}
	bob := folder{client(t, h, properties{"HADOOP_USER_NAME": "bob"}, nil).FS, home.Join("private")}
	_, openErr := bob.Open(t.Context(), bob.Join("twice"))
	for _, err := range []error{bob.put(t.Context(), "twice", ""), bob.MkdirAll(t.Context(), bob.Join("intruder"), 0o700), openErr} {
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("got %v", err)
		}
		wantError(t, err, "user=bob")
	}
}

// writesEverySize tries the edges of chunks, packets and blocks.
func writesEverySize(t *testing.T, h *lab.Hadoop) {
	for i, changes := range []properties{
		{"dfs.blocksize": "1m", "dfs.replication": "3"},
		{"dfs.blocksize": "600000", "dfs.bytes-per-checksum": "1000", "dfs.checksum.type": "CRC32", "dfs.client.use.datanode.hostname": "true"},
		{"dfs.blocksize": "1m", "dfs.checksum.type": "NULL"},
	} {
		f := aliceAt(t, h, changes)
		for _, size := range []int64{1, 512, 513, 512 << 10, 600000, 1 << 20, 1<<20 + 1, 2 << 20} {
			name, content := fmt.Sprint("size-", i, "-", size), noiseBytes(size)
			check(t, f.put(t.Context(), name, string(content)))
			wantStored(t, h, f, name, content)
		}
	}
}

// readsRanges reads a file that Hadoop's client wrote.
func readsRanges(t *testing.T, h *lab.Hadoop) {
	const block = 100 << 10
	f, content := aliceAt(t, h, nil), noiseBytes(3*block+77)
	h.Shell(t, "-D", fmt.Sprint("dfs.blocksize=", block), "-put", lab.WriteFile(t, filepath.Join(t.TempDir(), "ranges"), string(content)), "/tmp/ranges")
	p, size := storage.ParsePath("/tmp/ranges"), int64(len(content))
	for _, r := range [][2]int64{{0, size}, {0, 0}, {size, 0}, {511, 2}, {block, block}, {block - 1, block + 2}, {size - 22, 22}} {
		file := must(f.OpenRange(t.Context(), p, r[0], r[1]))(t)
		if got := must(io.ReadAll(file))(t); !bytes.Equal(got, content[r[0]:][:r[1]]) {
			t.Errorf("%d bytes from %d on are wrong", r[1], r[0])
		}
		check(t, file.Close())
	}
	_, err := f.OpenRange(t.Context(), p, size-1, 2)
	wantError(t, err, fmt.Sprint("it has ", size, " bytes"))
}

func writesInZones(t *testing.T, h *lab.Hadoop) {
	home := aliceAt(t, h, nil)
	check(t, home.CheckWrite(t.Context(), home.Join("not/yet")))

	striped, content := folder{home.FS, storage.ParsePath("/erasure-coded/inner")}, noiseBytes(3<<20)
	check(t, striped.CheckWrite(t.Context(), striped.Path))
	check(t, striped.put(t.Context(), "plain", string(content)))
	wantStored(t, h, striped, "plain", content)
	h.Shell(t, "-cp", striped.Join("plain").Path, striped.Join("striped").Path)
	_, err := home.Open(t.Context(), striped.Join("striped"))
	wantRefusal(t, err, "erasure-coded")

	// The keys of this zone are in a file.
	encrypted := folder{home.FS, storage.ParsePath("/encrypted/inner")}
	wantRefusal(t, home.CheckWrite(t.Context(), encrypted.Path), "encryption zone")
	wantRefusal(t, encrypted.put(t.Context(), "clear", "text"), "encryption zone")
	encrypted.wantGone(t, "clear")
	h.Shell(t, "-cp", striped.Join("plain").Path, "/encrypted/secret")
	_, err = home.Open(t.Context(), storage.ParsePath("/encrypted/secret"))
	wantRefusal(t, err, "encryption zone")
}

// outwaitsSlowSource pauses for longer than a DataNode may be silent, which is
// the timeout and 5 seconds. Only the answers to heartbeats keep the pipeline open.
func outwaitsSlowSource(t *testing.T, h *lab.Hadoop) {
	renewed := make(chan bool, 100)
	relay := relayNameNode(t, h.NameNode, func(call nameNodeCall) []byte {
		reply := call.forward()
		if call.method == "renewLease" {
			renewed <- !bytes.Contains(reply, []byte("Exception"))
		}
		return reply
	})
	// The lease is first renewed after half of the time limit of a call.
	f := aliceAt(t, h, properties{"fs.defaultFS": "hdfs://" + relay, "dfs.client.socket-timeout": "3000", "ipc.client.rpc-timeout.ms": "16000"})
	content := noiseBytes(2 << 20)
	check(t, putInterrupted(t, f, "slow", content, 1<<20, func() {
		time.Sleep(9 * time.Second)
		lab.Eventually(t, "the lease to be renewed", func() bool { return len(renewed) > 0 })
	}))
	if !<-renewed {
		t.Error("the NameNode did not renew the lease")
	}
	wantStored(t, h, f, "slow", content)
}

func refusesOpenFile(t *testing.T, h *lab.Hadoop) {
	f := aliceAt(t, h, nil)
	check(t, putInterrupted(t, f, "open", noiseBytes(2<<20), 1<<20, func() {
		_, err := f.Open(t.Context(), f.Join("open"))
		wantRefusal(t, err, "still being written")
	}))
}

// countsCalls keeps an upload from gaining round trips.
func countsCalls(t *testing.T, h *lab.Hadoop) {
	var calls []string
	f := aliceAt(t, h, properties{"fs.defaultFS": "hdfs://" + relayNameNode(t, h.NameNode, func(call nameNodeCall) []byte {
		if len(calls) == 0 || calls[len(calls)-1] != call.method {
			calls = append(calls, call.method)
		}
		return call.forward()
	})})
	check(t, f.put(t.Context(), "counted/a", "text"))
	check(t, f.put(t.Context(), "counted/a", "text"))
	if got := strings.Join(calls, " "); got != "create addBlock getServerDefaults complete create addBlock complete" {
		t.Errorf("two uploads made the calls %s", got)
	}
}
