package rpc

import (
	"errors"
	"fmt"
	"io"

	"github.com/firesteel-spark/firesteel/internal/hadoop/sasl"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
)

// A connection opens with a magic, a version, a service class and whether SASL follows.
const (
	plainOpening = "hrpc\x09\x00\x00"
	saslOpening  = "hrpc\x09\x00\xdf"
)

// The ids of the two calls that are not the user's.
const contextCall, saslCall CallID = -3, -33

// Field numbers.
const (
	// RpcRequestHeaderProto and RPCCallerContextProto.
	requestKind, requestOperation, requestCall, requestClient, requestRetries, requestCaller = 1, 2, 3, 4, 5, 7
	callerText                                                                               = 1

	// RequestHeaderProto.
	targetMethod, targetProtocol, targetVersion = 1, 2, 3

	// RpcResponseHeaderProto.
	replyCall, replyStatus, replyClass, replyMessage, replyDetail = 1, 2, 4, 5, 6

	// IpcConnectionContextProto and UserInformationProto.
	contextUser, contextProtocol = 2, 3
	userEffective, userReal      = 1, 2

	// RpcSaslProto and its SaslAuth.
	saslState, saslToken, saslMethods                                          = 2, 3, 4
	methodName, methodMechanism, methodProtocol, methodServer, methodChallenge = 1, 2, 3, 4, 5
)

// The states of an RpcSaslProto.
const (
	stateSuccess = iota
	stateNegotiate
	stateInitiate
	stateChallenge
	stateResponse
	stateWrap
)

// frame is a length, and then messages that each have their own.
func frame(messages ...[]byte) []byte {
	var content []byte
	for _, message := range messages {
		content = wire.AppendDelimited(content, message)
	}
	return sasl.Frame(content)
}

func requestHeader(id CallID) wire.Message {
	const protobufKind, finalPacket = 2, 0
	client := clientID()
	return wire.Message(nil).Int(requestKind, protobufKind).Int(requestOperation, finalPacket).
		ZigZag(requestCall, int64(id)).Bytes(requestClient, client[:])
}

func saslMessage(state int64) wire.Message { return wire.Message(nil).Int(saslState, state) }

func saslFrame(message wire.Message) []byte { return frame(requestHeader(saslCall), message) }

type reply struct {
	id   CallID
	body []byte
	// err is what the server threw. After a fatal one it closes the connection.
	err   error
	fatal bool
}

// maxReply is Hadoop's own limit.
const maxReply = 128 << 20

var errNotHadoop = errors.New("the reply is not Hadoop RPC: is this the right port?")

func readReply(source io.Reader) (reply, error) {
	content, err := sasl.ReadFrame(source, maxReply)
	if errors.Is(err, sasl.ErrTooLarge) {
		return reply{}, errNotHadoop
	} else if err != nil {
		return reply{}, err
	}
	encoded, rest, ok := wire.CutDelimited(content)
	header := wire.Parse(encoded)
	const success, fatal, unauthorized = 0, 2, 15
	r := reply{id: CallID(header.Int(replyCall)), fatal: header.Int(replyStatus) == fatal}
	if header.Int(replyStatus) == success {
		r.body, _, ok = wire.CutDelimited(rest)
	} else if r.err = NewRemoteError(header.Text(replyClass), header.Text(replyMessage)); header.Int(replyDetail) == unauthorized && !isTemporary(r.err) {
		r.err = fmt.Errorf("%w: %w", ErrAuth, r.err)
	}
	if !ok || header.Err() != nil || !header.Has(replyStatus) {
		return reply{}, errNotHadoop
	}
	return r, nil
}

// isTemporary knows what a standby or starting NameNode throws when it is shown a token.
func isTemporary(err error) bool {
	return Threw(err, "StandbyException") || Threw(err, "RetriableException")
}
