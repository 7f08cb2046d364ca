package hdfs

import (
	"bufio"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// window is the most packets that wait for their acknowledgement.
const window = 12

// pipeline is an open connection to the DataNodes that receive a block. Any
// failure, of sending too, shows in acks: only the replies tell who is at fault.
type pipeline struct {
	// acks has a value for each packet that all DataNodes hold, in order. Once
	// it is closed, failure is set.
	acks    chan struct{}
	failure *nodeError
	// sent is the sequence number after the last packet's.
	sent atomic.Int64

	// mu keeps heartbeats and packets apart.
	mu   sync.Mutex
	conn *dataConn
	// finished is set when nothing more may be written.
	finished  bool
	heartbeat *time.Timer
	interval  time.Duration
}

// newPipeline takes over conn. The first packet will have the sequence number first.
func (c *Client) newPipeline(conn *dataConn, nodes []dataNode, first int64) *pipeline {
	p := &pipeline{conn: conn, acks: make(chan struct{}, window), interval: c.socketTimeout / 2}
	p.sent.Store(first)
	p.mu.Lock()
	defer p.mu.Unlock()
	// A DataNode gives up on a silent client, and our source may be slow.
	p.heartbeat = time.AfterFunc(p.interval, func() {
		p.write(packetHeader{sequence: heartbeatSequence}.append(nil, 0), false)
	})
	go func() {
		culprit, err := p.receive(first, len(nodes))
		p.failure = c.blame(nodes, culprit, err)
		conn.close()
		close(p.acks)
	}()
	return p
}

func (p *pipeline) send(packet *packet) {
	p.sent.Store(packet.sequence + 1)
	p.write(packet.encoded, packet.last)
}

func (p *pipeline) write(encoded []byte, last bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.finished {
		return
	}
	_, err := p.conn.Write(encoded)
	if p.finished = last || err != nil; !p.finished {
		p.heartbeat.Reset(p.interval)
	}
}

// receive reads acknowledgements until something fails, and says whose fault that was.
func (p *pipeline) receive(next int64, nodes int) (culprit int, err error) {
	for {
		sequence, culprit, err := readAck(p.conn.Reader, nodes)
		switch {
		case err != nil:
			return culprit, err
		case sequence == heartbeatSequence:
		case sequence != next || sequence >= p.sent.Load():
			return 0, fmt.Errorf("it acknowledged packet %d out of turn", sequence)
		default:
			p.acks <- struct{}{}
			next++
		}
	}
}

// readAck returns the packet that all DataNodes hold, or the index of the one that failed.
func readAck(r *bufio.Reader, nodes int) (sequence int64, culprit int, err error) {
	ack, err := readMessage(r)
	if err != nil {
		return 0, 0, err
	}
	statuses := ack.Ints(ackStatuses)
	// Those before a failed DataNode may report an error too.
	for i := min(len(statuses), nodes) - 1; i >= 0; i-- {
		if statuses[i] != statusSuccess {
			return 0, i, errors.New("it failed to take a packet: " + statusText(statuses[i]))
		}
	}
	sequence = ack.ZigZag(ackSequence)
	if len(statuses) != nodes && sequence != heartbeatSequence {
		return 0, 0, fmt.Errorf("it answered for %d DataNodes out of %d", len(statuses), nodes)
	}
	return sequence, 0, nil
}

func (p *pipeline) close() {
	p.conn.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finished = true
	p.heartbeat.Stop()
}
