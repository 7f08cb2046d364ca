package env

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// TestAccountFromNameService stands a script in for getent, which alone can ask LDAP.
func TestAccountFromNameService(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has getent")
	}
	dir := t.TempDir()
	const getent = "#!/bin/sh\necho \"$*\" >>calls\n[ $2 = 543210 ] && echo 'ann:*:543210:100:Ann, Data:/nfs/ann:/bin/sh'\n"
	if err := os.WriteFile(filepath.Join(dir, "getent"), []byte(getent), 0o755); err != nil {
		t.Fatal(err)
	}
	h := &Host{Dir: dir, Vars: Vars{"PATH": dir}}
	for _, c := range []struct {
		uid  string
		want account
	}{{"543210", account{"ann", "/nfs/ann"}}, {"543211", account{}}} {
		if got := h.lookUpAccount(c.uid); got != c.want {
			t.Errorf("%s is %+v, want %+v", c.uid, got, c.want)
		}
	}
	if got := h.lookUpAccount("0"); got.name != "root" {
		t.Errorf("0 is %+v", got)
	}
	if calls, _ := os.ReadFile(dir + "/calls"); string(calls) != "passwd 543210\npasswd 543211\n" {
		t.Errorf("getent is only for users that /etc/passwd lacks, but was asked:\n%s", calls)
	}
}

func TestAccountIsLookedUpOnce(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has getent")
	}
	dir := t.TempDir()
	const getent = "#!/bin/sh\necho call >>calls\necho \"ann:x:$2:0::/home/ann:\"\n"
	if err := os.WriteFile(filepath.Join(dir, "getent"), []byte(getent), 0o755); err != nil {
		t.Fatal(err)
	}
	h, err := Load(Process{Dir: dir, NoSearch: true, Environ: []string{"PATH=" + dir, "NSS_WRAPPER_PASSWD=passwd"}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(dir + "/calls"); err == nil {
		t.Error("Load looked the user up, before anybody asked")
	}
	for range 3 {
		if name, home := h.WithRelease("4.0.0").Account(); name != "ann" || home != "/home/ann" {
			t.Errorf("got %s, %s", name, home)
		}
	}
	if calls, _ := os.ReadFile(dir + "/calls"); string(calls) != "call\n" {
		t.Errorf("getent was asked:\n%s", calls)
	}
}
