package hdfs

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/hadoop/sasl"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

func encodePacket(offset int64, data []byte, sum checksum) []byte {
	p := newPacket(offset, len(data)+1000, sum)
	p.length = copy(p.room(), data)
	p.seal(7, sum)
	return p.encoded
}

func delimited(message wire.Message) []byte { return wire.AppendDelimited(nil, message) }

func ack(sequence int64, statuses ...int64) []byte {
	message := wire.Message(nil).ZigZag(ackSequence, sequence)
	for _, status := range statuses {
		message = message.Int(ackStatuses, status)
	}
	return delimited(message)
}

func buffered(content []byte) *bufio.Reader { return bufio.NewReader(bytes.NewReader(content)) }

func TestPacketsSurviveTheWireAndDamageIsFound(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for range 300 {
		sum, data := checksum{checksumCRC32 + random.Int64N(2), 1 + random.IntN(700)}, make([]byte, 1+random.IntN(3000))
		_, _ = source.Read(data)
		place := random.Int64N(1 << 40)
		encoded := encodePacket(place, data, sum)
		offset, got, err := (&packetReader{from: bytes.NewReader(encoded), checksum: sum}).next()
		if err != nil || offset != place || !bytes.Equal(got, data) {
			t.Fatalf("%d bytes with %+v: got %d at %d, %v", len(data), sum, len(got), offset, err)
		}
		encoded[lengthsSize+headerSize+random.IntN(sum.size(len(data))+len(data))] ^= 1 << random.IntN(8)
		if _, _, err := (&packetReader{from: bytes.NewReader(encoded), checksum: sum}).next(); err == nil {
			t.Fatalf("a changed bit in %d bytes with %+v went unnoticed", len(data), sum)
		}
	}
}

func TestOversizedRepliesAreRefusedUnread(t *testing.T) {
	_, err := readMessage(buffered(binary.AppendUvarint(nil, maxMessage+1)))
	if err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a message: %v", err)
	}
	lengths := append(binary.BigEndian.AppendUint32(nil, maxPacket+5), 0, headerSize)
	if _, _, err := (&packetReader{from: bytes.NewReader(lengths)}).next(); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a packet: %v", err)
	}
}

func TestAcksNameTheCulprit(t *testing.T) {
	const failed = 1
	for name, c := range map[string]struct {
		replies       []byte
		acks, culprit int
		err           string
	}{
		"all is well":    {bytes.Join([][]byte{ack(0, 0, 0, 0), ack(heartbeatSequence, 0), ack(1, 0, 0, 0)}, nil), 2, 0, "EOF"},
		"the second":     {ack(-2, 0, failed), 0, 1, "failed to take"},
		"the last":       {ack(0, 0, failed, failed), 0, 2, "failed to take"},
		"too few":        {ack(0, 0, 0), 0, 0, "2 DataNodes out of 3"},
		"out of order":   {ack(1, 0, 0, 0), 0, 0, "out of turn"},
		"never sent":     {bytes.Join([][]byte{ack(0, 0, 0, 0), ack(1, 0, 0, 0), ack(2, 0, 0, 0)}, nil), 2, 0, "out of turn"},
		"another server": {[]byte("HTTP/1.1 400 Bad Request\r\n" + strings.Repeat("Header: value\r\n", 9)), 0, 0, "not a DataNode's"},
	} {
		p := &pipeline{conn: &dataConn{Reader: buffered(c.replies)}, acks: make(chan struct{}, window)}
		p.sent.Store(2)
		if culprit, err := p.receive(0, 3); len(p.acks) != c.acks || culprit != c.culprit || !strings.Contains(err.Error(), c.err) {
			t.Errorf("%s: %d acknowledged, then DataNode %d: %v", name, len(p.acks), culprit, err)
		}
	}
}

// FuzzDataNodeReplies gives the same bytes to each reader of what a DataNode sends.
func FuzzDataNodeReplies(f *testing.F) {
	sum := checksum{checksumCRC32C, 512}
	response := delimited(wire.Message(nil).Int(responseStatus, statusSuccess).Bytes(responseReadInfo, wire.Message(nil).Bytes(readInfoChecksum, sum.encode())))
	f.Add(append(response, encodePacket(0, make([]byte, 700), sum)...))
	f.Add(append(ack(0, 0, 0, 0), ack(-2, 0, 1)...))
	f.Add(append(delimited(saslStep([]byte(`realm="0",nonce="n",qop="auth-conf",cipher="3des,rc4",charset=utf-8,algorithm=md5-sess`))),
		delimited(saslStep([]byte("rspauth=0")).Bytes(saslCipher, wire.Message(nil).Int(cipherSuite, suiteAES)))...))
	f.Fuzz(func(t *testing.T, replies []byte) {
		if _, culprit, _ := readAck(buffered(replies), 3); culprit < 0 || culprit >= 3 {
			t.Errorf("DataNode %d of 3 is blamed", culprit)
		}
		l := login{sasl.DigestOptions{Password: "secret", QOP: []sasl.QOP{sasl.Privacy}}, true}
		if l.run(&dataConn{Reader: buffered(replies), Writer: io.Discard}) == nil {
			t.Error("a DataNode that cannot know our nonce was let in")
		}
		r := buffered(replies)
		response, err := readMessage(r)
		if err != nil {
			return
		}
		packets := packetReader{from: r}
		for packets.checksum, err = checksumOf(response.Message(responseReadInfo).Message(readInfoChecksum)); err == nil; {
			var data []byte
			if _, data, err = packets.next(); len(data) > len(replies) {
				t.Fatalf("%d bytes of data came out of %d", len(data), len(replies))
			}
		}
	})
}
