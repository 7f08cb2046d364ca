package kerberos

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
)

const (
	// attemptTimeout is what one KDC gets over one protocol, and requestTimeout what all get together.
	attemptTimeout, requestTimeout = 5 * time.Second, 45 * time.Second
	// maxReply is four times the largest ticket of Active Directory.
	maxReply = 256 << 10
)

// send tries each of a realm's KDCs in turn, and after a pause all of them again.
func (c *Config) send(ctx context.Context, realm string, request []byte) (reply kdcReply, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	addresses := c.kdcs(ctx, realm)
	if len(addresses) == 0 {
		return reply, fmt.Errorf("neither krb5.conf nor DNS names a KDC of %s", realm)
	}
	for round, pause := 0, time.Second/2; ; round, pause = round+1, min(2*pause, 4*time.Second) {
		for _, address := range addresses {
			if reply, err = c.sendTo(ctx, address, request); answered(err) {
				return reply, err
			}
		}
		if round >= c.Retries || clock.Sleep(ctx, pause) != nil {
			return reply, fmt.Errorf("no KDC of %s answers: %w", realm, err)
		}
	}
}

// answered is false if another KDC, or TCP in the place of UDP, may do better.
func answered(err error) bool {
	refusal, ok := errors.AsType[*kdcError](err)
	return err == nil || ok && refusal.Code != codeUnavailable && refusal.Code != codeTooBigForUDP
}

// kdcs returns the host:port of each KDC in krb5.conf, or else in DNS.
func (c *Config) kdcs(ctx context.Context, realm string) []string {
	var addresses []string
	for address := range strings.FieldsSeq(strings.Join(c.profile.values["realms "+realm+" kdc"], " ")) {
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
		}
		addresses = append(addresses, address)
	}
	useDNS := !slices.Contains([]string{"false", "no"}, strings.ToLower(c.profile.setting("dns_lookup_kdc")))
	for _, protocol := range []string{"udp", "tcp"} {
		if len(addresses) > 0 || !useDNS {
			break
		}
		_, records, _ := net.DefaultResolver.LookupSRV(ctx, "kerberos", protocol, realm+".")
		for _, record := range records {
			addresses = append(addresses, net.JoinHostPort(record.Target, strconv.Itoa(int(record.Port))))
		}
	}
	return addresses
}

func (c *Config) sendTo(ctx context.Context, address string, request []byte) (kdcReply, error) {
	limit, err := strconv.Atoi(c.profile.setting("udp_preference_limit"))
	if err != nil {
		limit = 1465
	}
	if len(request) <= limit {
		if reply, err := roundTrip(ctx, "udp", address, request); answered(err) {
			return reply, err
		}
	}
	// Over TCP each message goes with its length.
	return roundTrip(ctx, "tcp", address, append(binary.BigEndian.AppendUint32(nil, uint32(len(request))), request...))
}

func roundTrip(ctx context.Context, network, address string, request []byte) (kdcReply, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return kdcReply{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if _, err := conn.Write(request); err != nil {
		return kdcReply{}, err
	}
	encoded, err := receive(conn, network)
	if err != nil {
		return kdcReply{}, err
	}
	return parseReply(encoded)
}

func receive(conn net.Conn, network string) ([]byte, error) {
	if network == "udp" {
		datagram := make([]byte, 64<<10)
		size, err := conn.Read(datagram)
		return datagram[:size], err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxReply {
		return nil, errMalformed
	}
	message := make([]byte, size)
	_, err := io.ReadFull(conn, message)
	return message, err
}
