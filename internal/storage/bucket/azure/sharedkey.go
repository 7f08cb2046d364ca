package azure

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sharedKey signs with an account's key. Microsoft's library does not export its signer.
type sharedKey struct {
	account string
	key     []byte
}

// signedHeaders are signed by value alone, in this order, whether they are present or not.
const signedHeaders = `Content-Encoding Content-Language Content-Length Content-MD5 Content-Type Date
	If-Modified-Since If-Match If-None-Match If-Unmodified-Since Range`

func (k sharedKey) sign(request *http.Request) error {
	request.Header.Set("X-Ms-Date", time.Now().UTC().Format(http.TimeFormat))
	values := map[string]string{}
	for name := range request.Header {
		values[strings.ToLower(name)] = request.Header[name][0]
	}
	if request.ContentLength > 0 {
		values["content-length"] = strconv.FormatInt(request.ContentLength, 10)
	}
	lines := []string{request.Method}
	for name := range strings.FieldsSeq(signedHeaders) {
		lines = append(lines, values[strings.ToLower(name)])
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if strings.HasPrefix(name, "x-ms-") {
			lines = append(lines, name+":"+values[name])
		}
	}
	lines = append(lines, "/"+k.account+request.URL.EscapedPath())
	query := request.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		lines = append(lines, name+":"+query.Get(name))
	}
	mac := hmac.New(sha256.New, k.key)
	mac.Write([]byte(strings.Join(lines, "\n")))
	request.Header.Set("Authorization", "SharedKey "+k.account+":"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return nil
}
