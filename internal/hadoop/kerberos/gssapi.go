package kerberos

import (
	"errors"
	"fmt"

	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/spnego"
)

// ErrProtection means that a server insists on signed or sealed messages.
var ErrProtection = errors.New("the server asks for integrity or privacy")

// noSecurityLayer is the bit for plain messages in RFC 4752's offer and answer.
const noSecurityLayer = 1

// Greeting is the client's first token in SASL's GSSAPI mechanism.
func (t Ticket) Greeting() ([]byte, error) {
	flags := []int{gssapi.ContextFlagInteg, gssapi.ContextFlagConf}
	token, err := spnego.NewKRB5TokenAPREQ(t.Client, t.ticket, t.key, flags, nil)
	if err != nil {
		return nil, err
	}
	return token.Marshal()
}

// Answer replies to the server's offer of security layers. The offer is signed
// with the ticket's key, which is how the server proves who it is.
func (t Ticket) Answer(offer []byte) ([]byte, error) {
	var token gssapi.WrapToken
	err := token.Unmarshal(offer, true)
	if err == nil {
		_, err = token.Verify(t.key, keyusage.GSSAPI_ACCEPTOR_SEAL)
	}
	if err != nil {
		return nil, fmt.Errorf("the server did not prove who it is: %w", err)
	}
	if len(token.Payload) != 4 || token.Payload[0]&noSecurityLayer == 0 {
		return nil, ErrProtection
	}
	answer, err := gssapi.NewInitiatorWrapToken([]byte{noSecurityLayer, 0, 0, 0}, t.key)
	if err != nil {
		return nil, err
	}
	return answer.Marshal()
}
