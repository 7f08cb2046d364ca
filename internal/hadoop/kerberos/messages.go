package kerberos

import (
	"time"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/asnAppTag"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/types"
)

// apRequest is RFC 4120's AP-REQ.
type apRequest struct {
	Version       int                 `asn1:"explicit,tag:0"`
	Type          int                 `asn1:"explicit,tag:1"`
	Options       asn1.BitString      `asn1:"explicit,tag:2"`
	Ticket        asn1.RawValue       // It carries its own tag, 3.
	Authenticator types.EncryptedData `asn1:"explicit,tag:4"`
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
