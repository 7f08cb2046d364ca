package hdfs

import (
	"errors"
	"net"
	"strconv"

	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// block identifies a block. Its generation stamp grows with each recovery.
type block struct {
	pool              string
	id, stamp, length int64
}

func (b block) encode() wire.Message {
	return wire.Message(nil).Text(blockPool, b.pool).Int(blockID, b.id).Int(blockStamp, b.stamp).Int(blockLength, b.length)
}

// dataNode is where one copy of a block is kept.
type dataNode struct {
	// info and id are the NameNode's own messages about it, which go back unchanged.
	info, id     []byte
	ip, hostName string
	port         int64
	storageType  int64
	storageID    string
}

func (n dataNode) address(byHostName bool) string {
	host := n.ip
	if byHostName {
		host = n.hostName
	}
	return net.JoinHostPort(host, strconv.FormatInt(n.port, 10))
}

// locatedBlock is a block with the means to reach it.
type locatedBlock struct {
	block
	// offset is its place in the file, or -1 in a reply about a recovery.
	offset int64
	nodes  []dataNode
	// token is the encoded access token that its DataNodes ask for.
	token []byte
}

func locatedBlockOf(message wire.Fields) (locatedBlock, error) {
	id := message.Message(locatedID)
	b := locatedBlock{
		block:  block{id.Text(blockPool), id.Int(blockID), id.Int(blockStamp), id.Int(blockLength)},
		offset: message.Int(locatedOffset), token: message.Bytes(locatedToken),
	}
	infos, types, ids := message.Repeated(locatedNodes), message.Ints(locatedStorageTypes), message.Repeated(locatedStorageIDs)
	for i, info := range message.Messages(locatedNodes) {
		id := info.Message(nodeID)
		node := dataNode{
			info: infos[i], id: info.Bytes(nodeID),
			ip: id.Text(nodeIP), hostName: id.Text(nodeHostName), port: id.Int(nodePort), storageType: storageDisk,
		}
		if i < len(types) && i < len(ids) {
			node.storageType, node.storageID = types[i], string(ids[i])
		}
		b.nodes = append(b.nodes, node)
	}
	if b.length < 0 {
		return b, errors.New("malformed reply: a block has a negative size")
	}
	return b, message.Err()
}
