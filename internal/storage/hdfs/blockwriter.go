package hdfs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// blockWriter writes one block, through as many pipelines as it takes.
type blockWriter struct {
	file *Writer
	// The block's length is what all of its DataNodes have acknowledged.
	locatedBlock
	pipeline *pipeline
	// sent counts the bytes that were handed to a pipeline, and sequence the packets.
	sent, sequence int64
	unacknowledged []*packet
}

// connect sets up a pipeline. In a recovery, the DataNodes give their copies the new stamp.
func (b *blockWriter) connect(stage, newStamp int64) error {
	c, first := b.file.client, b.nodes[0]
	// The length tells the DataNodes how much room to keep.
	announced := block{b.pool, b.id, b.stamp, c.blockSize}
	request := operation(announced, b.token, b.file.name).Int(writeStage, stage).Int(writePipelineSize, int64(len(b.nodes))).
		Int(writeMinReceived, b.length).Int(writeMaxReceived, b.sent).Int(writeStamp, newStamp).Bytes(writeChecksum, c.checksum.encode()).
		Int(writeStorageType, first.storageType).Text(writeStorageID, first.storageID)
	for _, node := range b.nodes[1:] {
		request = request.Bytes(writeTargets, node.info).Int(writeTargetTypes, node.storageType).Text(writeTargetIDs, node.storageID)
	}
	conn, _, err := c.request(b.file.ctx, b.nodes, b.token, opWriteBlock, request)
	if err == nil {
		b.pipeline = c.newPipeline(conn, b.nodes, b.sequence-int64(len(b.unacknowledged)))
	}
	return err
}

// send takes over a packet, and returns without waiting for it to arrive.
func (b *blockWriter) send(p *packet) error {
	for len(b.unacknowledged) == window || len(b.pipeline.acks) > 0 {
		if err := b.awaitAck(); err != nil {
			return err
		}
	}
	p.seal(b.sequence, b.file.client.checksum)
	b.sequence, b.sent, b.unacknowledged = b.sequence+1, p.end(), append(b.unacknowledged, p)
	b.pipeline.send(p)
	return nil
}

func (b *blockWriter) awaitAck() error {
	if _, ok := <-b.pipeline.acks; !ok {
		return b.recover()
	}
	b.length = b.unacknowledged[0].end()
	idlePackets.Put(b.unacknowledged[0])
	b.unacknowledged = slices.Delete(b.unacknowledged, 0, 1)
	return nil
}

func (b *blockWriter) drain() error {
	for len(b.unacknowledged) > 0 {
		if err := b.awaitAck(); err != nil {
			return err
		}
	}
	return nil
}

// finish has the DataNodes finalize the block. The last packet waits for all
// others, since a copy that is finalized cannot take part in resending them.
func (b *blockWriter) finish() error {
	if err := b.drain(); err != nil {
		return err
	}
	last := newPacket(b.sent, 0, b.file.client.checksum)
	last.last = true
	if err := b.send(last); err != nil {
		return err
	}
	if err := b.drain(); err != nil {
		return err
	}
	b.pipeline.close()
	return nil
}

// recover goes on without the DataNodes that fail, for as long as one is left.
func (b *blockWriter) recover() error {
	b.pipeline.close()
	for fault := b.pipeline.failure; ; {
		if err := context.Cause(b.file.ctx); err != nil {
			return err
		}
		b.file.excluded = append(b.file.excluded, b.nodes[fault.index])
		if b.nodes = slices.Concat(b.nodes[:fault.index], b.nodes[fault.index+1:]); len(b.nodes) == 0 {
			return fmt.Errorf("all DataNodes of a block have failed; the last was %w", fault)
		}
		err := b.resume()
		next, ok := errors.AsType[*nodeError](err)
		if !ok {
			return err
		}
		fault = next
	}
}

// resume sets up a pipeline of the remaining DataNodes, and sends it what they may lack.
func (b *blockWriter) resume() error {
	w, closing := b.file, len(b.unacknowledged) > 0 && b.unacknowledged[0].last
	stage := int64(stageCloseRecovery)
	if !closing {
		stage = stageStreamingRecovery
		if err := b.replaceNode(); err != nil {
			return err
		}
	}
	renewed, err := w.client.fetchBlock(w.ctx, "updateBlockForPipeline", wire.Message(nil).Bytes(restampBlock, b.encode()).Text(restampClient, w.name))
	if err != nil {
		return err
	}
	b.token = renewed.token
	if err := b.connect(stage, renewed.stamp); err != nil {
		return err
	}
	request := wire.Message(nil).Text(updateClient, w.name).Bytes(updateOldBlock, b.encode())
	b.stamp = renewed.stamp
	request = request.Bytes(updateNewBlock, b.encode())
	for _, node := range b.nodes {
		request = request.Bytes(updateNodes, node.id).Text(updateStorageIDs, node.storageID)
	}
	if _, err := w.client.call(w.ctx, "updatePipeline", request); err != nil {
		return err
	}
	if closing {
		b.unacknowledged = nil // This stage finalizes the block by itself.
	}
	for _, p := range b.unacknowledged {
		b.pipeline.send(p)
	}
	return nil
}

// wantsReplacement applies the policy. By default, three or more copies must not fall to half.
func (b *blockWriter) wantsReplacement() bool {
	wanted, left := b.file.replication, int64(len(b.nodes))
	switch b.file.client.replacePolicy {
	case "NEVER":
		return false
	case "ALWAYS":
		return left < wanted
	}
	return wanted >= 3 && left <= wanted/2
}

// replaceNode adds a DataNode to those that remain, if the policy wants one.
func (b *blockWriter) replaceNode() error {
	if !b.wantsReplacement() {
		return nil
	}
	c := b.file.client
	err := b.addNode()
	for retries := c.writeRetries; retries > 0 && errors.Is(err, errCopyFailed); retries-- {
		err = b.addNode()
	}
	if err == nil || c.minNodes > 0 && int64(len(b.nodes)) >= c.minNodes {
		return nil
	}
	return fmt.Errorf("replacing a failed DataNode, as %spolicy asks: %w", replaceKey, err)
}

var errCopyFailed = errors.New("the block could not be copied")

// addNode asks the NameNode for one more DataNode, and has another copy to it what is written.
func (b *blockWriter) addNode() error {
	w := b.file
	request := pathRequest(w.path).Bytes(addNodeBlock, b.encode()).Int(addNodeCount, 1).Text(addNodeClient, w.name).Int(addNodeFileID, w.fileID)
	for _, node := range b.nodes {
		request = request.Bytes(addNodeExisting, node.info).Text(addNodeStorageIDs, node.storageID)
	}
	for _, node := range w.excluded {
		request = request.Bytes(addNodeExclude, node.info)
	}
	wider, err := w.client.fetchBlock(w.ctx, "getAdditionalDatanode", request)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(wider.nodes, func(n dataNode) bool {
		return !slices.ContainsFunc(b.nodes, func(old dataNode) bool { return old.address(false) == n.address(false) })
	})
	if index < 0 {
		return errors.New("no other DataNode is available")
	}
	added, source := wider.nodes[index], len(w.excluded)%len(b.nodes) // Each attempt has another source.
	request = operation(b.block, wider.token, w.name).
		Bytes(transferTargets, added.info).Int(transferTargetTypes, added.storageType).Text(transferTargetIDs, added.storageID)
	conn, _, err := w.client.request(w.ctx, b.nodes[source:source+1], wider.token, opTransferBlock, request)
	if err != nil {
		w.excluded = append(w.excluded, added)
		return fmt.Errorf("%w: %s", errCopyFailed, err.Error()) // Either end may be at fault, so neither is blamed.
	}
	conn.close()
	b.nodes = wider.nodes
	return nil
}
