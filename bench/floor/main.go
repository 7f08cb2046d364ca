// Floor sends a Kubernetes submission's requests and does nothing else: the first
// alone, then the others at once. It is the least that any command has to do.
//
//	floor CA-FILE TOKEN URL BODY [URL BODY]...
package main

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

func main() {
	authority, err := os.ReadFile(os.Args[1])
	check(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	post := func(url, body string) {
		request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
		check(err)
		request.Header = http.Header{"Authorization": {"Bearer " + os.Args[2]}, "Content-Type": {"application/json"}}
		response, err := client.Do(request)
		check(err)
		defer response.Body.Close()
		if reply, err := io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusCreated {
			log.Fatalf("%s: %s %v", response.Status, reply, err)
		}
	}
	post(os.Args[3], os.Args[4])
	var calls sync.WaitGroup
	for pair := range slices.Chunk(os.Args[5:], 2) {
		calls.Go(func() { post(pair[0], pair[1]) })
	}
	calls.Wait()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
