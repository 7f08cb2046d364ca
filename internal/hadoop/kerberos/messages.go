package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/asnAppTag"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/types"
)

// These are the messages of RFC 4120, as far as a client reads or writes them.
// gokrb5 has them too, but in a package that brings in encoding/gob, whose
// initialization every call of spark-submit would pay for.
type (
	kdcRequest struct {
		Version int            `asn1:"explicit,tag:1"`
		Type    int            `asn1:"explicit,tag:2"`
		Proofs  []types.PAData `asn1:"explicit,optional,tag:3"`
		Body    asn1.RawValue  // It carries its own tag, 4.
	}
	kdcRequestBody struct {
		Options asn1.BitString      `asn1:"explicit,tag:0"`
		Client  types.PrincipalName `asn1:"explicit,optional,tag:1"`
		Realm   string              `asn1:"generalstring,explicit,tag:2"`
		Service types.PrincipalName `asn1:"explicit,tag:3"`
		Till    time.Time           `asn1:"generalized,explicit,tag:5"`
		Nonce   int64               `asn1:"explicit,tag:7"`
		Ciphers []int32             `asn1:"explicit,tag:8"`
	}
	kdcReply struct {
		Version   int                 `asn1:"explicit,tag:0"`
		Type      int                 `asn1:"explicit,tag:1"`
		Hints     []types.PAData      `asn1:"explicit,optional,tag:2"`
		Realm     string              `asn1:"generalstring,explicit,tag:3"`
		Client    types.PrincipalName `asn1:"explicit,tag:4"`
		Ticket    asn1.RawValue       `asn1:"explicit,tag:5"`
		Encrypted types.EncryptedData `asn1:"explicit,tag:6"`
	}
	kdcReplyPart struct {
		Key          types.EncryptionKey `asn1:"explicit,tag:0"`
		LastRequests asn1.RawValue       `asn1:"explicit,tag:1"`
		Nonce        int64               `asn1:"explicit,tag:2"`
		KeyExpires   time.Time           `asn1:"generalized,explicit,optional,tag:3"`
		Flags        asn1.BitString      `asn1:"explicit,tag:4"`
		LoggedIn     time.Time           `asn1:"generalized,explicit,tag:5"`
		Starts       time.Time           `asn1:"generalized,explicit,optional,tag:6"`
		Ends         time.Time           `asn1:"generalized,explicit,tag:7"`
		RenewTill    time.Time           `asn1:"generalized,explicit,optional,tag:8"`
		Realm        string              `asn1:"generalstring,explicit,tag:9"`
		Service      types.PrincipalName `asn1:"explicit,tag:10"`
	}
	kdcError struct {
		Version      int                 `asn1:"explicit,tag:0"`
		Type         int                 `asn1:"explicit,tag:1"`
		ClientTime   time.Time           `asn1:"generalized,explicit,optional,tag:2"`
		ClientMicros int                 `asn1:"explicit,optional,tag:3"`
		ServerTime   time.Time           `asn1:"generalized,explicit,tag:4"`
		ServerMicros int                 `asn1:"explicit,tag:5"`
		Code         int                 `asn1:"explicit,tag:6"`
		ClientRealm  string              `asn1:"generalstring,explicit,optional,tag:7"`
		Client       types.PrincipalName `asn1:"explicit,optional,tag:8"`
		Realm        string              `asn1:"generalstring,explicit,tag:9"`
		Service      types.PrincipalName `asn1:"explicit,tag:10"`
		Text         string              `asn1:"generalstring,explicit,optional,tag:11"`
		Data         []byte              `asn1:"explicit,optional,tag:12"`
	}
	apRequest struct {
		Version       int                 `asn1:"explicit,tag:0"`
		Type          int                 `asn1:"explicit,tag:1"`
		Options       asn1.BitString      `asn1:"explicit,tag:2"`
		Ticket        asn1.RawValue       // It carries its own tag, 3.
		Authenticator types.EncryptedData `asn1:"explicit,tag:4"`
	}
)

// The codes of a kdcError that change what a client does.
const codeUnknownService, codeProofRequired, codeUnavailable, codeTooBigForUDP = 7, 25, 29, 52

// verdict explains an error that any client would get, and is "" for the others.
func (e *kdcError) verdict() string {
	return map[int]string{
		6:  "the KDC does not know the principal",
		18: "the principal is disabled or locked",
		23: "the principal's key has expired",
		24: "the KDC does not accept the keytab's key: it may be an old one",
		32: "the ticket has expired",
		37: "this machine's clock is too far from the KDC's",
	}[e.Code]
}

func (e *kdcError) Error() string {
	if e.Code == codeUnknownService {
		return "the KDC does not know the service"
	}
	return cmp.Or(e.verdict(), fmt.Sprintf("the KDC answers with error %d %.200q", e.Code, e.Text))
}

var errMalformed = errors.New("the KDC's reply is malformed")

// parse guards an old fork of encoding/asn1, which can panic on bad input.
func parse(encoded []byte, value any) (err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = errMalformed
		}
	}()
	_, err = asn1.Unmarshal(encoded, value)
	return err
}

// unmarshal reads a message under whatever application tag it has.
func unmarshal(encoded []byte, message any) error {
	var outer asn1.RawValue
	if err := parse(encoded, &outer); err != nil {
		return err
	}
	return parse(outer.Bytes, message)
}

// parseReply returns a refusal by the KDC as a *kdcError.
func parseReply(encoded []byte) (reply kdcReply, err error) {
	const constructedApplication = 0x60
	if len(encoded) == 0 || encoded[0] != constructedApplication|asnAppTag.KRBError {
		err = unmarshal(encoded, &reply)
		return reply, err
	}
	refusal := &kdcError{}
	return reply, cmp.Or[error](unmarshal(encoded, refusal), refusal)
}

// tagged puts an encoded value under an explicit tag.
func tagged(tag int, encoded []byte) asn1.RawValue {
	return asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Tag: tag, Bytes: encoded}
}

func marshal(applicationTag int, message any) ([]byte, error) {
	encoded, err := asn1.Marshal(message)
	return asn1tools.AddASNAppTag(encoded, applicationTag), err
}

// apRequest presents the ticket. The subkey may be empty.
func (t Ticket) apRequest(usage uint32, checksum types.Checksum, subkey types.EncryptionKey) ([]byte, error) {
	now := time.Now().UTC()
	authenticator, err := marshal(asnAppTag.Authenticator, types.Authenticator{
		AVNO: iana.PVNO, CRealm: t.client.realm, CName: t.client.name, Cksum: checksum, CTime: now, Cusec: now.Nanosecond() / 1000, SubKey: subkey,
	})
	if err != nil {
		return nil, err
	}
	sealed, err := crypto.GetEncryptedData(authenticator, t.key, usage, 0)
	if err != nil {
		return nil, err
	}
	return marshal(asnAppTag.APREQ, apRequest{iana.PVNO, msgtype.KRB_AP_REQ, types.NewKrbFlags(), tagged(3, t.encoded), sealed})
}
