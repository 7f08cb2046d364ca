package hadoop_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"sync/atomic"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// client returns a user's view of a cluster, with changes to its site files.
func client(t *testing.T, h *lab.Hadoop, vars, changes properties) folder {
	t.Helper()
	host := bareHost(t)
	host.Vars = h.Vars(t, "")
	host.Vars["HADOOP_CONF_DIR"] = h.Conf(t, changes)
	for name, value := range vars {
		host.Vars[name] = value
	}
	files := connect(t, host, nil)
	return folder{files, files.Home(files.Default())}
}

func TestHDFS(t *testing.T) {
	dataPort := lab.FreePort(t)
	h := lab.StartHadoop(t, lab.HadoopOptions{NoYARN: true, Standby: true, Zones: true, Site: properties{
		"dfs.blocksize": "8m", "dfs.ls.limit": "2", "dfs.datanode.address": fmt.Sprint("localhost:", dataPort),
	}})
	alice := properties{"HADOOP_USER_NAME": "alice"}
	home := client(t, h, alice, nil)

	t.Run("past a standby", func(t *testing.T) { contract(t, home.FS, home.Path) })
	t.Run("memory", func(t *testing.T) { wantFlatMemory(t, home) })
	t.Run("past a dead NameNode", func(t *testing.T) {
		f := client(t, h, alice, properties{"dfs.namenode.rpc-address.lab.nn1": "127.0.0.1:1"})
		check(t, f.put(t.Context(), "failover", "text"))
	})
	t.Run("no active NameNode", func(t *testing.T) {
		f := client(t, h, alice, properties{"dfs.ha.namenodes.lab": "nn1", "dfs.client.failover.max.attempts": "2", "dfs.client.failover.sleep.base.millis": "1"})
		if err := f.put(t.Context(), "never", ""); !rpc.Threw(err, "StandbyException") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("owner and replication", func(t *testing.T) {
		check(t, home.Create(t.Context(), home.Join("twice"), storage.CreateOptions{Replication: 2}, func(io.Writer) error { return nil }))
		direct := storage.ParsePath("hdfs://" + h.NameNode + "/user/alice/twice")
		if info := must(home.Stat(t.Context(), direct))(t); info.Owner != "alice" || info.Replication != 2 {
			t.Errorf("got %+v", info)
		}
	})
	t.Run("permissions", func(t *testing.T) {
		bob := folder{client(t, h, properties{"HADOOP_USER_NAME": "bob"}, nil).FS, home.Path}
		for _, err := range []error{bob.put(t.Context(), "intruder", ""), bob.MkdirAll(t.Context(), bob.Join("intruder"), 0o700)} {
			if !errors.Is(err, fs.ErrPermission) {
				t.Errorf("got %v", err)
			}
			wantError(t, err, "user=bob")
		}
	})
	t.Run("zones", func(t *testing.T) {
		check(t, home.CheckWrite(t.Context(), home.Join("not/yet")))
		for zone, reason := range (properties{"/erasure-coded": "erasure-coded", "/encrypted": "encryption zone"}) {
			dir := storage.ParsePath(zone).Join("inner")
			check(t, home.MkdirAll(t.Context(), dir, 0o755))
			wantRefusal(t, home.CheckWrite(t.Context(), dir.Join("not/yet")), reason)
		}
		striped := folder{home.FS, storage.ParsePath("/erasure-coded")}
		check(t, striped.put(t.Context(), "empty", ""))
		_, err := home.Open(t.Context(), striped.Join("empty"))
		wantRefusal(t, err, "erasure-coded")
	})
	t.Run("dead DataNode", func(t *testing.T) {
		for deaths, survives := range map[int64]bool{2: true, 100: false} {
			relay := misdirect(t, h.NameNode, dataPort, deaths)
			f := client(t, h, alice, properties{"fs.defaultFS": "hdfs://" + relay})
			name := fmt.Sprint("deaths", deaths)
			switch err := f.put(t.Context(), name, "whole"); {
			case (err == nil) != survives:
				t.Errorf("after %d dead DataNodes: %v", deaths, err)
			case !survives:
				home.wantGone(t, name)
			case home.get(t, name) != "whole":
				t.Error("the file is not whole")
			}
		}
	})
}

// misdirect relays to a NameNode, and in its first replies that name the
// DataNode's port puts one that is closed.
func misdirect(t *testing.T, nameNode string, dataPort int, times int64) string {
	t.Helper()
	const xferPort = 4
	alive, dead := wire.Message(nil).Int(xferPort, int64(dataPort)), wire.Message(nil).Int(xferPort, int64(lab.FreePort(t)))
	var done atomic.Int64
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	relay := func(near net.Conn) {
		defer near.Close()
		far, err := net.Dial("tcp", nameNode)
		if err != nil {
			return
		}
		go func() {
			defer far.Close()
			_, _ = io.Copy(far, near)
		}()
		for buffer := make([]byte, 64<<10); err == nil; {
			var n int
			n, err = far.Read(buffer)
			if i := bytes.Index(buffer[:n], alive); i >= 0 && done.Add(1) <= times {
				copy(buffer[i:], dead)
			}
			_, _ = near.Write(buffer[:n])
		}
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go relay(near)
		}
	}()
	return listener.Addr().String()
}
