package storage

import (
	"context"
	"net/url"
	"path"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// Default is the root of fs.defaultFS.
func (f *FS) Default() Path {
	// Hadoop still takes the two spellings that came before URIs.
	switch name := f.conf.Get("fs.defaultFS", "local"); {
	case name == "local":
		return Path{Scheme: "file", Path: "/"}
	case !strings.Contains(name, "/"):
		return Path{"hdfs", name, "/"}
	default:
		return ParsePath(name).root()
	}
}

// rootOf is the file system that a path is on.
func (f *FS) rootOf(p Path) Path {
	fallback := f.Default()
	if p.Scheme == "" {
		p.Scheme = fallback.Scheme
	}
	if p.Authority == "" && p.Scheme == fallback.Scheme {
		p.Authority = fallback.Authority
	}
	return p.root()
}

// Qualify adds what the path leaves to the default file system and the working directory.
func (f *FS) Qualify(p Path) Path {
	switch root := f.rootOf(p); {
	case path.IsAbs(p.Path) || p.Path == "" && p.Authority != "":
		return root.Join(p.Path)
	case root.Scheme == "file":
		return root.Join(f.host.Dir, p.Path)
	default:
		return f.Home(root).Join(p.Path)
	}
}

// Home is the user's home on the file system of p.
func (f *FS) Home(p Path) Path {
	switch root := f.rootOf(p); root.Scheme {
	case "file":
		return root.Join(f.conf.SystemProperty("user.home"))
	case "hdfs":
		return root.Join(f.conf.Get("dfs.user.home.dir.prefix", "/user"), f.user.Short)
	case viewScheme:
		return root.Join(f.conf.Get(mountPrefix(f.conf, root)+"homedir", "/user"), f.user.Short)
	default:
		return root.Join("user", f.user.Short)
	}
}

// Same reports whether two paths are on one file system, as Spark's YARN client decides it.
func (f *FS) Same(ctx context.Context, a, b Path) bool {
	a, b = f.rootOf(a), f.rootOf(b)
	switch {
	case a.Scheme != b.Scheme:
		return false
	case strings.EqualFold(a.Authority, b.Authority):
		return true
	case a.Scheme != "hdfs" || !release.SameFileSystemByHost.In(f.host.Version):
		return false
	}
	aHost, aPort := a.hostPort()
	bHost, bPort := b.hostPort()
	return aPort == bPort && hadoop.CanonicalHost(ctx, aHost) == hadoop.CanonicalHost(ctx, bHost)
}

func (p Path) root() Path { return Path{p.Scheme, p.Authority, "/"} }

func (p Path) hostPort() (host, port string) {
	address := url.URL{Host: p.Authority[strings.LastIndexByte(p.Authority, '@')+1:]}
	return address.Hostname(), address.Port()
}
