package s3

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/storage/bucket"
)

// The link-local services, as Amazon documents them.
const (
	ecsAgent                   = "169.254.170.2"
	eksAgent, eksAgentV6       = "169.254.170.23", "fd00:ec2::23"
	ec2Metadata, ec2MetadataV6 = "169.254.169.254", "[fd00:ec2::254]"
)

// metadataTimeout is short, since off EC2 nothing answers at all.
const metadataTimeout = 2 * time.Second

// container asks the agent of ECS, or that of EKS Pod Identity.
func (s settings) container() (login, error) {
	vars := s.Host.Vars
	address := vars["AWS_CONTAINER_CREDENTIALS_FULL_URI"]
	if path := vars["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"]; path != "" {
		address = cmp.Or(vars["AWS_CONTAINER_SERVICE_ENDPOINT"], "http://"+ecsAgent) + path
	}
	if address == "" {
		return nil, nil
	} else if !isAgent(address) {
		return nil, diag.Refuse("the URI in AWS_CONTAINER_CREDENTIALS_* is neither https nor on this machine")
	}
	return bucket.NewLogin("the container's agent", func(ctx context.Context) (keys, time.Time, error) {
		var issued issuedKeys
		var err error
		header, token := http.Header{}, vars["AWS_CONTAINER_AUTHORIZATION_TOKEN"]
		if file := vars["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"]; token == "" && file != "" {
			token, err = s.ReadToken(file)
		}
		if token != "" {
			header.Set("Authorization", token)
		}
		if err == nil {
			err = s.Client.Decode(ctx, bucket.Request{Method: http.MethodGet, URL: address, Header: header}, json.Unmarshal, &issued)
		}
		return s.accept(issued, err)
	}), nil
}

// isAgent reports whether the container's token may be sent to a URL.
func isAgent(text string) bool {
	address, err := url.Parse(text)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(address.Hostname()) // A name is no loopback address.
	return address.Scheme == "https" || ip.IsLoopback() || slices.Contains([]string{"localhost", ecsAgent, eksAgent, eksAgentV6}, address.Hostname())
}

// instanceProfile asks EC2's metadata service.
func (s settings) instanceProfile() (login, error) {
	vars, host := s.Host.Vars, ec2Metadata
	if strings.EqualFold(vars["AWS_EC2_METADATA_DISABLED"], "true") {
		return nil, nil
	} else if strings.EqualFold(vars["AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"], "IPv6") {
		host = ec2MetadataV6
	}
	base := strings.TrimSuffix(cmp.Or(vars["AWS_EC2_METADATA_SERVICE_ENDPOINT"], "http://"+host), "/") + "/latest/"
	return bucket.NewLogin("the instance profile", func(ctx context.Context) (keys, time.Time, error) {
		ask := func(method, path string, header http.Header) (string, error) {
			ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
			defer cancel()
			text, err := bucket.ReadReply(s.Client.Do(ctx, bucket.Request{Method: method, URL: base + path, Header: header})) //nolint:bodyclose // ReadReply does.
			return strings.TrimSpace(string(text)), err
		}
		// Without a session token, the older protocol remains. The token's reply
		// does not reach a container if the instance allows it only one hop.
		header := http.Header{}
		token, err := ask(http.MethodPut, "api/token", http.Header{"X-Aws-Ec2-Metadata-Token-Ttl-Seconds": {"300"}})
		if err == nil {
			header.Set("X-Aws-Ec2-Metadata-Token", token)
		} else if strings.EqualFold(vars["AWS_EC2_METADATA_V1_DISABLED"], "true") {
			return keys{}, time.Time{}, err
		}
		const roles = "meta-data/iam/security-credentials/"
		var issued issuedKeys
		text, err := ask(http.MethodGet, roles, header)
		if name, _, _ := strings.Cut(text, "\n"); err == nil {
			text, err = ask(http.MethodGet, roles+url.PathEscape(name), header)
		}
		_ = json.Unmarshal([]byte(text), &issued) // accept notices that there are no keys.
		return s.accept(issued, err)
	}), nil
}
