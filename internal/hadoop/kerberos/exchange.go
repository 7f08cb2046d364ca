package kerberos

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/iana/patype"
	"github.com/jcmturner/gokrb5/v8/types"
)

// newBody asks for a ticket that lasts as long as the KDC allows.
func newBody(service principal, ciphers []int32, options ...int) kdcRequestBody {
	var nonce [4]byte
	_, _ = rand.Read(nonce[:]) // It never fails.
	body := kdcRequestBody{
		Options: types.NewKrbFlags(), Realm: service.realm, Service: service.name,
		Till: time.Unix(0, 0).UTC(), Nonce: int64(binary.BigEndian.Uint32(nonce[:]) >> 1), Ciphers: ciphers,
	}
	types.SetFlags(&body.Options, options)
	return body
}

// requestLogin is the AS exchange. The first request has no proof of the
// user's key, since a wrong guess at the cipher counts towards a lockout.
func (c *Config) requestLogin(ctx context.Context, client principal, keys []types.EncryptionKey, ciphers []int32) (Ticket, error) {
	body := newBody(grantingService(client.realm, client.realm), ciphers)
	body.Client = client.name
	encoded, err := asn1.Marshal(body)
	if err != nil {
		return Ticket{}, err
	}
	reply, err := c.ask(ctx, client.realm, msgtype.KRB_AS_REQ, encoded)
	if refusal, ok := errors.AsType[*kdcError](err); ok && refusal.Code == codeProofRequired {
		var proof []byte
		if proof, err = encryptedTimestamp(keys[indexOfKey(keys, refusal.preferredCipher(ciphers))]); err == nil {
			reply, err = c.ask(ctx, client.realm, msgtype.KRB_AS_REQ, encoded, types.PAData{PADataType: patype.PA_ENC_TIMESTAMP, PADataValue: proof})
		}
	}
	if err != nil {
		return Ticket{}, err
	}
	return reply.open(keys, keyusage.AS_REP_ENCPART, body.Nonce)
}

// preferredCipher returns the first cipher that the KDC has a key in, among ours.
func (e *kdcError) preferredCipher(ours []int32) int32 {
	var hints []types.PAData
	_ = parse(e.Data, &hints) // Without hints, our first choice stands.
	for _, hint := range hints {
		var entries types.ETypeInfo2
		if hint.PADataType != patype.PA_ETYPE_INFO2 || parse(hint.PADataValue, &entries) != nil {
			continue
		}
		for _, entry := range entries {
			if slices.Contains(ours, entry.EType) {
				return entry.EType
			}
		}
	}
	return ours[0]
}

func encryptedTimestamp(key types.EncryptionKey) ([]byte, error) {
	now, err := types.GetPAEncTSEncAsnMarshalled()
	if err != nil {
		return nil, err
	}
	sealed, err := crypto.GetEncryptedData(now, key, keyusage.AS_REQ_PA_ENC_TIMESTAMP, 0)
	if err != nil {
		return nil, err
	}
	return sealed.Marshal()
}

// requestTicket is the TGS exchange, with the realm that the TGT is for.
func (c *Config) requestTicket(ctx context.Context, tgt Ticket, service types.PrincipalName, options ...int) (Ticket, error) {
	body := newBody(principal{service, tgt.grants()}, c.serviceCiphers, options...)
	encoded, err1 := asn1.Marshal(body)
	cipher, err2 := crypto.GetEtype(tgt.key.KeyType)
	if err := errors.Join(err1, err2); err != nil {
		return Ticket{}, err
	}
	checksum, err := cipher.GetChecksumHash(tgt.key.KeyValue, encoded, keyusage.TGS_REQ_PA_TGS_REQ_AP_REQ_AUTHENTICATOR_CHKSUM)
	if err != nil {
		return Ticket{}, err
	}
	proof, err := tgt.apRequest(keyusage.TGS_REQ_PA_TGS_REQ_AP_REQ_AUTHENTICATOR,
		types.Checksum{CksumType: cipher.GetHashID(), Checksum: checksum}, types.EncryptionKey{})
	if err != nil {
		return Ticket{}, err
	}
	reply, err := c.ask(ctx, body.Realm, msgtype.KRB_TGS_REQ, encoded, types.PAData{PADataType: patype.PA_TGS_REQ, PADataValue: proof})
	if err != nil {
		return Ticket{}, err
	}
	return reply.open([]types.EncryptionKey{tgt.key}, keyusage.TGS_REP_ENCPART_SESSION_KEY, body.Nonce)
}

// ask sends a request, whose type is also its application tag.
func (c *Config) ask(ctx context.Context, realm string, kind int, body []byte, proofs ...types.PAData) (kdcReply, error) {
	encoded, err := marshal(kind, kdcRequest{iana.PVNO, kind, proofs, tagged(4, body)})
	if err != nil {
		return kdcReply{}, err
	}
	return c.send(ctx, realm, encoded)
}

// open decrypts a reply with whichever of the keys fits.
func (r kdcReply) open(keys []types.EncryptionKey, usage uint32, nonce int64) (Ticket, error) {
	for _, key := range keys {
		plain, err := decrypt(r.Encrypted.Cipher, key, usage)
		if err != nil {
			continue
		}
		var part kdcReplyPart
		if err := unmarshal(plain, &part); err != nil {
			return Ticket{}, err
		}
		if part.Nonce != nonce || !slices.Contains(aes(), part.Key.KeyType) {
			return Ticket{}, errors.New("the KDC's reply does not fit the request")
		}
		return Ticket{principal{r.Client, r.Realm}, principal{part.Service, part.Realm}, r.Ticket.Bytes, part.Key, part.Ends, part.RenewTill}, nil
	}
	return Ticket{}, errors.New("no key decrypts the KDC's reply")
}
