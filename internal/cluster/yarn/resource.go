package yarn

import (
	"net"
	"strconv"

	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// A resource is a file that the NodeManager fetches into a container's folder.
type resource struct {
	source storage.Path
	// label is the source with its alias, for the log.
	label string
	// link is its name in the container.
	link string
	// An archive is unpacked.
	archive bool
	// driverOnly keeps it from the executors.
	driverOnly bool
	// libraries stands for the jars of this Spark installation, and has no source.
	libraries bool

	// stored describes the source, and after staging the file that the NodeManager reads.
	stored storage.Info
	// inPlace is true if the NodeManager reads the source itself.
	inPlace bool
	// public lets the NodeManager share its copy among users.
	public bool
}

// encode returns a LocalResource.
func (r *resource) encode() wire.Message {
	place := r.stored.Path
	var url wire.Message
	if place.Scheme != "" {
		url = url.Text(urlScheme, place.Scheme)
	}
	host, port := place.Authority, int64(-1)
	if name, digits, err := net.SplitHostPort(host); err == nil {
		host = name
		port, _ = strconv.ParseInt(digits, 10, 32) // The file system has connected to it.
	}
	if host != "" {
		url = url.Text(urlHost, host)
	}
	kind, visibility := int64(typeFile), int64(visibilityPrivate)
	if r.archive {
		kind = typeArchive
	}
	if r.public {
		visibility = visibilityPublic
	}
	return wire.Message(nil).Bytes(resourceURL, url.Int(urlPort, port).Text(urlFile, place.Path)).
		Int(resourceSize, r.stored.Size).Int(resourceTimestamp, r.stored.ModTime.UnixMilli()).
		Int(resourceType, kind).Int(resourceVisibility, visibility)
}
