package hdfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// A packet on the wire is two lengths, a header, a checksum for each chunk of
// its data, and the data. The first length counts itself, the checksums and the
// data, and the second the header.
const (
	lengthsSize = 4 + 2
	headerSize  = 25
	sumSize     = 4
	// packetSize is the most data that we send in one. Hadoop's client sends
	// 64 KiB, and a DataNode spends much of its time on the packets' number.
	packetSize = 512 << 10
	// maxPacket is Hadoop's own limit.
	maxPacket = 16 << 20
	// heartbeatSequence numbers an empty packet that only keeps a pipeline open.
	heartbeatSequence = -1
)

// checksum is a kind of checksum, and the size of the chunks that each covers.
type checksum struct {
	kind  int64
	chunk int
}

func checksumOf(message wire.Fields) (checksum, error) {
	kind, chunk := message.Int(checksumKind), message.Int(checksumChunkSize)
	if kind < checksumNone || kind > checksumCRC32C || chunk <= 0 || chunk > maxPacket {
		return checksum{}, fmt.Errorf("unknown checksum of type %d over %d bytes", kind, chunk)
	}
	return checksum{kind, int(chunk)}, nil
}

func (c checksum) encode() wire.Message {
	return wire.Message(nil).Int(checksumKind, c.kind).Int(checksumChunkSize, int64(c.chunk))
}

// size is that of the checksums of n bytes.
func (c checksum) size(n int) int {
	if c.kind == checksumNone {
		return 0
	}
	return (n + c.chunk - 1) / c.chunk * sumSize
}

func (c checksum) appendSums(sums, data []byte) []byte {
	table := crc32.IEEETable
	switch c.kind {
	case checksumNone:
		return sums
	case checksumCRC32C:
		table = crc32.MakeTable(crc32.Castagnoli) // It is made once, and selects the processor's instruction.
	}
	for chunk := range slices.Chunk(data, c.chunk) {
		sums = binary.BigEndian.AppendUint32(sums, crc32.Checksum(chunk, table))
	}
	return sums
}

type packetHeader struct {
	// offset is the place of the data in the block.
	offset, sequence int64
	length           int
	// last marks the empty packet that ends a block.
	last bool
}

// append writes all that precedes a packet's checksums.
func (h packetHeader) append(b []byte, sums int) []byte {
	b = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(b, uint32(4+sums+h.length)), headerSize)
	return wire.Message(b).Fixed64(packetOffset, h.offset).Fixed64(packetSequence, h.sequence).Bool(packetLast, h.last).Fixed32(packetLength, int32(h.length))
}

// packet is one that we send. Its data lies at the end of a buffer with room
// for the rest before it, so that it is copied once and sent in one write.
type packet struct {
	packetHeader
	buffer []byte
	// start is where the data begins, and encoded is set by seal.
	start   int
	encoded []byte
}

// idlePackets keeps memory flat, however many bytes and files go through.
var idlePackets = sync.Pool{New: func() any { return new(packet) }}

// newPacket returns an empty packet with room for size bytes.
func newPacket(offset int64, size int, sum checksum) *packet {
	p := idlePackets.Get().(*packet)
	start := lengthsSize + headerSize + sum.size(size)
	*p = packet{packetHeader: packetHeader{offset: offset}, start: start, buffer: slices.Grow(p.buffer[:0], start+size)[:start+size]}
	return p
}

// room is the part of the buffer that has no data yet.
func (p *packet) room() []byte { return p.buffer[p.start+p.length:] }

// end is the offset in the block that follows the packet.
func (p *packet) end() int64 { return p.offset + int64(p.length) }

func (p *packet) seal(sequence int64, sum checksum) {
	p.sequence = sequence
	sums := sum.size(p.length)
	p.encoded = p.buffer[p.start-sums-headerSize-lengthsSize : p.start+p.length]
	sum.appendSums(p.append(p.encoded[:0], sums), p.buffer[p.start:][:p.length])
}

// packetReader reads the packets that a DataNode sends, and verifies them.
type packetReader struct {
	from         io.Reader
	checksum     checksum
	buffer, sums []byte
}

// next returns a packet's data, which lasts until the next call, and its offset in the block.
func (r *packetReader) next() (offset int64, data []byte, err error) {
	var lengths [lengthsSize]byte
	if _, err := io.ReadFull(r.from, lengths[:]); err != nil {
		return 0, nil, err
	}
	payload, header := int64(binary.BigEndian.Uint32(lengths[:]))-4, int(binary.BigEndian.Uint16(lengths[4:]))
	if payload < 0 || payload > maxPacket {
		return 0, nil, fmt.Errorf("a packet of %d bytes is outside the limit of %d", payload, maxPacket)
	}
	r.buffer = slices.Grow(r.buffer[:0], header+int(payload))[:header+int(payload)]
	if _, err := io.ReadFull(r.from, r.buffer); err != nil {
		return 0, nil, err
	}
	fields := wire.Parse(r.buffer[:header])
	h := packetHeader{offset: fields.Int(packetOffset), length: int(int32(fields.Int(packetLength)))}
	if fields.Err() != nil || h.offset < 0 || h.length < 0 || h.length+r.checksum.size(h.length) != int(payload) {
		return 0, nil, errors.New("malformed packet")
	}
	sums, data := r.buffer[header:len(r.buffer)-h.length], r.buffer[len(r.buffer)-h.length:]
	if r.sums = r.checksum.appendSums(r.sums[:0], data); !bytes.Equal(sums, r.sums) {
		return 0, nil, fmt.Errorf("wrong checksum in the %d bytes from %d on", h.length, h.offset)
	}
	return h.offset, data, nil
}
