package hadoop

// renamed lists the deprecated keys that a client reads or that Hadoop's own
// defaults use. The others need no row: WriteXML keeps the order in which keys
// were set, so the Hadoop that reads the file settles them as stock would have.
var renamed = []struct{ old, new string }{
	{"fs.default.name", "fs.defaultFS"},
	{"dfs.umaskmode", "fs.permissions.umask-mode"},
	{"dfs.block.size", "dfs.blocksize"},
	{"dfs.socket.timeout", "dfs.client.socket-timeout"},
	{"dfs.federation.nameservices", "dfs.nameservices"},
	{"dfs.encryption.key.provider.uri", "hadoop.security.key.provider.path"},
	{"yarn.resourcemanager.system-metrics-publisher.enabled", "yarn.system-metrics-publisher.enabled"},
	{"yarn.resourcemanager.display.per-user-apps", "yarn.webapp.filter-entity-list-by-user"},
}

func currentName(key string) string {
	for _, pair := range renamed {
		if key == pair.old {
			return pair.new
		}
	}
	return key
}
