package sasl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/firesteel-spark/firesteel/internal/hadoop/kerberos"
)

// NewGSSAPI returns the Kerberos mechanism, which accepts the given protections
// and prefers the first. It takes two steps: an empty one, and the server's offer.
//
// It asks for no AP-REP, which saves a round trip. The offer proves as much: it
// is signed with a key that is new to this login, and only the service can read.
func NewGSSAPI(ticket kerberos.Ticket, protections []QOP) Mechanism {
	return &gssapi{ticket: ticket, wanted: protections}
}

type gssapi struct {
	ticket  kerberos.Ticket
	wanted  []QOP
	context *kerberos.Context
	layer   Layer
}

func (g *gssapi) Layer() Layer { return g.layer }

func (g *gssapi) Step(challenge []byte) (response []byte, err error) {
	switch {
	case g.context == nil:
		response, g.context, err = g.ticket.Initiate()
		return response, err
	case g.layer == nil:
		return g.answer(challenge)
	}
	return nil, errFinished
}

// answer picks a protection. The offer and the answer are each a byte with a
// bit for each protection, and the size of the sender's buffer in three bytes.
func (g *gssapi) answer(token []byte) ([]byte, error) {
	offer, _, err := g.context.Unwrap(token)
	if err != nil {
		return nil, fmt.Errorf("the server did not prove who it is: %w", err)
	}
	if len(offer) != 4 {
		return nil, errors.New("the server's offer of protections is malformed")
	}
	byBit := []QOP{Auth, Integrity, Privacy}
	var offered []QOP
	for bit, qop := range byBit {
		if offer[0]&(1<<bit) != 0 {
			offered = append(offered, qop)
		}
	}
	qop, err := choose(g.wanted, offered)
	if err != nil {
		return nil, err
	}
	layer := &gssapiLayer{g.context, qop, int(binary.BigEndian.Uint32(offer) & 0xffffff)}
	answer := uint32(1) << (24 + slices.Index(byBit, qop))
	if qop != Auth {
		if layer.buffer < minBuffer {
			return nil, fmt.Errorf("the server's buffer of %d bytes is too small", layer.buffer)
		}
		answer |= receiveBuffer
	}
	g.layer = layer
	return g.context.Wrap(binary.BigEndian.AppendUint32(nil, answer), false)
}

type gssapiLayer struct {
	context *kerberos.Context
	qop     QOP
	buffer  int
}

func (l *gssapiLayer) QOP() QOP     { return l.qop }
func (l *gssapiLayer) MaxWrap() int { return l.buffer - kerberos.WrapOverhead }

func (l *gssapiLayer) Wrap(message []byte) ([]byte, error) {
	return l.context.Wrap(message, l.qop == Privacy)
}

func (l *gssapiLayer) Unwrap(token []byte) ([]byte, error) {
	message, sealed, err := l.context.Unwrap(token)
	if err == nil && l.qop == Privacy && !sealed {
		return nil, errors.New("the server agreed to privacy, and sent a message in the clear")
	}
	return message, err
}
