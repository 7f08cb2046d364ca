package env

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// An account is a user's entry in the password database. Its name is empty if
// there is no entry.
type account struct{ name, home string }

// Account returns the user's login name and home directory as a JVM has them:
// from the password database, which may be LDAP's or nss_wrapper's. For a user
// without an entry there, as in many containers, they come from the environment.
func (h *Host) Account() (name, home string) {
	entry := h.account()
	if entry.name == "" {
		return cmp.Or(h.Vars["USER"], strconv.Itoa(os.Getuid())), h.Vars["HOME"]
	}
	// From release 19, Java turns to $HOME when the entry has no home, or only "/".
	if len(entry.home) <= 1 && h.Vars["HOME"] != "" {
		if _, major := h.JavaVersion(); major >= 19 {
			return entry.name, h.Vars["HOME"]
		}
	}
	return entry.name, entry.home
}

// HasAccount reports whether the password database knows the user. If it does
// not, a JVM takes "?" for the name.
//
// Deprecated: only for Firesteel's own use.
func (h *Host) HasAccount() bool { return h.account().name != "" }

func (h *Host) account() account {
	if h.loadAccount != nil {
		return h.loadAccount()
	}
	return h.accountOnce()()
}

func (h *Host) accountOnce() func() account {
	return sync.OnceValue(func() account { return h.lookUpAccount(strconv.Itoa(os.Getuid())) })
}

// lookUpAccount starts a process only for a user whom /etc/passwd does not
// describe. A program without libc cannot load the name service's modules.
func (h *Host) lookUpAccount(uid string) account {
	if runtime.GOOS == "darwin" {
		if entry, err := user.LookupId(uid); err == nil {
			return account{entry.Username, entry.HomeDir}
		}
		return account{}
	}
	// On Linux, os/user would make up a missing entry from this process's variables.
	passwd, _ := os.ReadFile("/etc/passwd") // An image may have none.
	local := findAccount(string(passwd), uid)
	if local.name != "" && h.Vars["NSS_WRAPPER_PASSWD"] == "" {
		return local
	}
	getent, err := h.lookPathOr("getent", "/usr/bin/getent")
	if err != nil {
		return local
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	entry, _ := h.command(ctx, getent, "passwd", uid).Output() // It fails if there is no entry.
	return findAccount(string(entry), uid)
}

// findAccount reads lines of NAME:PASSWORD:UID:GID:COMMENT:HOME:SHELL.
func findAccount(passwd, uid string) account {
	for line := range strings.Lines(passwd) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) >= 6 && fields[2] == uid && strings.IndexAny(fields[0], "#+-") != 0 {
			return account{fields[0], fields[5]}
		}
	}
	return account{}
}
