package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"

	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// maxConfigFiles ends a circle of includes.
const maxConfigFiles = 200

// profile is a krb5.conf: the values of each "section key" or "section group
// key". gokrb5's own parser knows no includes, which most distributions use.
type profile struct {
	values map[string][]string
	files  int
}

// LoadConfig reads a krb5.conf. A file that does not exist is an empty one.
func LoadConfig(path string) (*Config, error) {
	p := &profile{values: map[string][]string{}}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		if err := p.read(path); err != nil {
			return nil, err
		}
	}
	return &Config{p.setting("default_realm"), p.config(), p.config()}, nil
}

// Config is what a client needs of a krb5.conf.
type Config struct {
	DefaultRealm    string
	library, realms *config.Config
}

// Realm returns the realm of a host's services.
func (c *Config) Realm(host string) string {
	return cmp.Or(c.realms.ResolveRealm(host), c.DefaultRealm)
}

func (p *profile) read(path string) error {
	if p.files++; p.files > maxConfigFiles {
		return fmt.Errorf("%s: more than the limit of %d includes: does a file include itself?", path, maxConfigFiles)
	}
	content, _, err := fileutil.ReadText(path)
	if err != nil {
		return err
	}
	var scope []string
	for number, line := range strings.Split(content, "\n") {
		words := strings.Fields(line)
		line = strings.TrimSpace(line)
		key, value, assigns := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.Trim(strings.TrimSpace(value), `"`)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case !assigns && (words[0] == "include" || words[0] == "includedir"):
			if err := p.include(words[0], strings.TrimSpace(line[len(words[0]):])); err != nil {
				return err
			}
		case line[0] == '[':
			scope = []string{strings.Trim(line, "[]*")}
		case line[0] == '}' && len(scope) > 1:
			scope = scope[:len(scope)-1]
		case len(scope) == 0 || line == "{": // Java passes over a preamble.
		case !assigns || len(scope) > 8:
			return fmt.Errorf("%s:%d: not a line of a krb5.conf", path, number+1)
		case value == "{":
			scope = append(scope, key)
		default:
			name := strings.Join(scope, " ") + " " + key
			p.values[name] = append(p.values[name], value)
		}
	}
	return nil
}

func (p *profile) include(directive, path string) error {
	if directive == "include" {
		return p.read(path)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		// Editors' and package managers' leftovers have other names.
		wanted := !strings.ContainsAny(name, ".~#") || strings.HasSuffix(name, ".conf") && name[0] != '.'
		if err == nil && wanted && !entry.IsDir() {
			err = p.read(filepath.Join(path, name))
		}
	}
	return err
}

// setting returns the first value of a key in [libdefaults].
func (p *profile) setting(key string) string {
	if values := p.values["libdefaults "+key]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func (p *profile) config() *config.Config {
	c := config.New()
	c.LibDefaults.DefaultRealm = p.setting("default_realm")
	c.LibDefaults.DNSLookupKDC = !slices.Contains([]string{"false", "no"}, strings.ToLower(p.setting("dns_lookup_kdc")))
	if limit, err := strconv.Atoi(p.setting("udp_preference_limit")); err == nil {
		c.LibDefaults.UDPPreferenceLimit = max(limit, 1)
	}
	c.LibDefaults.DefaultTktEnctypeIDs = p.ciphers("default_tkt_enctypes")
	c.LibDefaults.DefaultTGSEnctypeIDs = p.ciphers("default_tgs_enctypes")
	for name, values := range p.values {
		switch words := strings.Split(name, " "); {
		case len(words) == 2 && words[0] == "domain_realm":
			c.DomainRealm[strings.ToLower(words[1])] = values[0]
		case len(words) == 3 && words[0] == "realms" && words[2] == "kdc":
			c.Realms = append(c.Realms, config.Realm{Realm: words[1], KDC: kdcAddresses(values)})
		}
	}
	return c
}

func kdcAddresses(values []string) []string {
	var addresses []string
	for _, address := range strings.Fields(strings.Join(values, " ")) {
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
		}
		addresses = append(addresses, address)
	}
	return addresses
}

// aes lists the ciphers whose GSSAPI tokens gokrb5 can make, best first.
func aes() []int32 {
	return []int32{
		etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES256_CTS_HMAC_SHA384_192,
		etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA256_128,
	}
}

// ciphers returns those of aes that a setting allows.
func (p *profile) ciphers(key string) []int32 {
	allowed := p.setting(key)
	if allowed == "" {
		allowed = p.setting("permitted_enctypes")
	}
	names := strings.Fields(strings.ToLower(strings.ReplaceAll(allowed, ",", " ")))
	if len(names) == 0 || slices.Equal(names, []string{"default"}) {
		return aes()
	}
	return slices.DeleteFunc(aes(), func(id int32) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return etypeID.EtypeSupported(name) == id })
	})
}
