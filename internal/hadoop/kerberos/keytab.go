package kerberos

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// FromKeytab logs in as a principal, whose realm may be left out.
func FromKeytab(config *Config, name, path string) (*Login, error) {
	name, realm, _ := strings.Cut(name, "@")
	client := principal{types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, name), cmp.Or(realm, config.DefaultRealm)}
	if client.realm == "" {
		return nil, diag.Refuse("the principal %s has no realm, and krb5.conf has no default_realm", name)
	}
	keys, err := readKeys(path, client)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		return nil, diag.Hint(fmt.Errorf("the keytab %s has no key for %s", path, client), "klist -k lists the principals of a keytab")
	}
	ciphers := slices.DeleteFunc(slices.Clone(config.loginCiphers), func(cipher int32) bool { return indexOfKey(keys, cipher) < 0 })
	if len(ciphers) == 0 || len(config.serviceCiphers) == 0 {
		return nil, diag.Refuse("the keytab %s has no AES key that krb5.conf allows", path)
	}
	return newLogin(config, client, func(ctx context.Context) (Ticket, error) {
		return config.requestLogin(ctx, client, keys, ciphers)
	}), nil
}

func indexOfKey(keys []types.EncryptionKey, cipher int32) int {
	return slices.IndexFunc(keys, func(key types.EncryptionKey) bool { return key.KeyType == cipher })
}

// readKeys returns a principal's keys, the highest version first. Beyond that
// the versions do not count: those in a keytab for Active Directory are often wrong.
func readKeys(path string, client principal) ([]types.EncryptionKey, error) {
	content, err := fileutil.ReadFile(context.Background(), path)
	if err != nil {
		return nil, fmt.Errorf("reading the keytab: %w", err)
	}
	table, ok := parseKeytab(content)
	if !ok && strings.HasPrefix(string(content), "\x05") { // Java takes the entries before a broken one.
		return nil, diag.Refuse("the keytab %s is damaged", path)
	} else if !ok {
		return nil, fmt.Errorf("%s is not a keytab", path)
	}
	entries := table.Entries
	sort.SliceStable(entries, func(i, j int) bool { return entries[i].KVNO > entries[j].KVNO })
	var keys []types.EncryptionKey
	for _, entry := range entries {
		if entry.Principal.String() == client.String() {
			keys = append(keys, entry.Key)
		}
	}
	return keys, nil
}

// parseKeytab guards gokrb5's parser, which can panic, and quotes the keys in its errors.
func parseKeytab(content []byte) (table *keytab.Keytab, ok bool) {
	defer func() { ok = recover() == nil && ok }()
	table = keytab.New()
	return table, table.Unmarshal(content) == nil
}
