package hdfs

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/hadoop/sasl"
)

const (
	protectionKey = "dfs.data.transfer.protection"
	encryptKey    = "dfs.encrypt.data.transfer"
	replaceKey    = "dfs.client.block.write.replace-datanode-on-failure."
)

// settings are the client's keys that concern blocks.
type settings struct {
	blockSize, replication int64
	checksum               checksum
	// byHostName reaches DataNodes by name, and not by address.
	byHostName bool
	// socketTimeout is how long a DataNode may be silent.
	socketTimeout time.Duration
	// blockTimeout is how long the NameNode may take to hear of a block that was written.
	blockTimeout time.Duration
	// leaseInterval is how often the NameNode is told that a file is still being written.
	leaseInterval time.Duration
	// writeRetries and readRetries count the times that a block's DataNodes are asked for anew.
	writeRetries, readRetries int64
	// replacePolicy is NEVER, DEFAULT or ALWAYS: when a failed DataNode is replaced.
	replacePolicy string
	// minNodes, unless it is 0, is how many are enough when no replacement can be had.
	minNodes int64
	// protection is empty if DataNodes are reached without SASL.
	protection []sasl.QOP
	// offerAES asks for AES in place of DIGEST-MD5's own slow ciphers.
	offerAES bool
}

func readSettings(conf *hadoop.Conf) (settings, error) {
	var errs []error
	keep := func(n int64, err error) int64 {
		errs = append(errs, err)
		return n
	}
	s := settings{
		blockSize:     keep(conf.Size("dfs.blocksize", 128<<20)),
		replication:   keep(conf.Int("dfs.replication", 3)),
		byHostName:    conf.Bool("dfs.client.use.datanode.hostname", false),
		socketTimeout: time.Duration(keep(conf.Int("dfs.client.socket-timeout", 0))) * time.Millisecond,
		writeRetries:  keep(conf.Int("dfs.client.block.write.retries", 3)),
		readRetries:   keep(conf.Int("dfs.client.max.block.acquire.failures", 3)),
		replacePolicy: strings.ToUpper(conf.Get(replaceKey+"policy", "DEFAULT")),
		minNodes:      keep(conf.Int(replaceKey+"min-replication", 0)),
	}
	if s.socketTimeout <= 0 {
		s.socketTimeout = time.Minute // Hadoop's default, also where it would wait for ever.
	}
	if !conf.Bool(replaceKey+"enable", true) {
		s.replacePolicy = "NEVER"
	}
	if s.minNodes == 0 && conf.Bool(replaceKey+"best-effort", false) {
		s.minNodes = 1
	}
	// Hadoop doubles a pause some number of times. We ask more often, for at least as long.
	const following = "dfs.client.block.write.locateFollowingBlock."
	retries, pause := keep(conf.Int(following+"retries", 5)), keep(conf.Int(following+"initial.delay.ms", 400))
	_, callTimeout := rpc.Timeouts(conf)
	s.blockTimeout = max(callTimeout, time.Duration(pause)*time.Millisecond<<min(max(retries, 0), 12))
	// After a minute, another client may take over the file.
	s.leaseInterval = min(callTimeout, time.Minute) / 2

	chunk := keep(conf.Int("dfs.bytes-per-checksum", 512))
	if err := errors.Join(errs...); err != nil {
		return s, err
	}
	if chunk <= 0 || chunk > packetSize || s.blockSize <= 0 || s.blockSize%chunk != 0 {
		return s, diag.Refuse("dfs.blocksize is %d, and dfs.bytes-per-checksum %d", s.blockSize, chunk)
	}
	s.checksum = checksum{checksumCRC32C, int(chunk)}
	if kind := slices.Index([]string{"NULL", "CRC32"}, conf.Get("dfs.checksum.type", "")); kind >= 0 {
		s.checksum.kind = int64(kind)
	}
	return s, s.readProtection(conf)
}

func (s *settings) readProtection(conf *hadoop.Conf) error {
	for _, class := range []string{"dfs.data.transfer.saslproperties.resolver.class", "dfs.trustedchannel.resolver.class"} {
		if conf.Get(class, "") != "" {
			return diag.Refuse("%s is set", class)
		}
	}
	suites := conf.Get(encryptKey+".cipher.suites", "")
	if s.offerAES = suites == "AES/CTR/NoPadding"; suites != "" && !s.offerAES {
		return diag.Refuse("%s.cipher.suites is %s", encryptKey, suites)
	}
	if !conf.Secure() {
		return nil
	}
	var err error
	if s.protection, err = sasl.ParseProtections(conf.List(protectionKey)); err != nil {
		return conf.Invalid(protectionKey, "authentication, integrity or privacy")
	}
	return nil
}
