package hadoop_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/firesteel-spark/firesteel/internal/hadoop/sasl"
	"github.com/firesteel-spark/firesteel/internal/lab"
)

func TestDigestAgainstJavasServer(t *testing.T) {
	t.Parallel()
	port := strconv.Itoa(lab.FreePort(t))
	jar := lab.Jar(t, ".", filepath.Join(lab.Root(), "conformance/hadoop/testdata/DigestEcho.java"))
	java := lab.Need(t, "java", "install a JDK, release 17")
	lab.Start(t, lab.Command(lab.Vars(t, ""), java, slices.Concat(lab.QuickJVM, []string{"-cp", jar, "DigestEcho", port})...)).Await("listening")

	for _, c := range []struct {
		qop    sasl.QOP
		cipher string
	}{
		{sasl.Auth, ""}, {sasl.Integrity, ""}, {sasl.Privacy, ""},
		{sasl.Privacy, "3des"}, {sasl.Privacy, "des"}, {sasl.Privacy, "rc4"}, {sasl.Privacy, "rc4-56"}, {sasl.Privacy, "rc4-40"},
	} {
		t.Run(string(c.qop)+" "+c.cipher, func(t *testing.T) {
			conn := must(net.Dial("tcp", "localhost:"+port))(t)
			defer conn.Close()
			check(t, conn.SetDeadline(time.Now().Add(5*time.Minute)))
			digest := sasl.NewDigest(sasl.DigestOptions{
				Username: `a "b" \c`, Password: "secret", Protocol: "hdfs", Server: "0", QOP: []sasl.QOP{c.qop}, Cipher: c.cipher,
			})
			response := must(digest.Step(must(sasl.ReadFrame(conn, 4096))(t)))(t)
			if c.cipher != "" && !bytes.Contains(response, []byte(`cipher="`+c.cipher+`"`)) {
				t.Errorf("the response is %s", response)
			}
			must(conn.Write(sasl.Frame(response)))(t)
			must(digest.Step(must(sasl.ReadFrame(conn, 4096))(t)))(t)
			if got := digest.Layer().QOP(); got != c.qop {
				t.Fatalf("got %s", got)
			}
			if c.qop != sasl.Auth {
				wantEchoes(t, sasl.NewStream(conn, digest.Layer()))
			}
		})
	}
}

// wantEchoes sends each size of padding, and a message that takes several tokens.
func wantEchoes(t *testing.T, stream io.ReadWriter) {
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 200_000, 1} {
		sent, got := make([]byte, size), make([]byte, size)
		must(random.Read(sent))(t)
		written := make(chan error, 1)
		go func() {
			_, err := stream.Write(sent)
			written <- err
		}()
		must(io.ReadFull(stream, got))(t)
		if check(t, <-written); !bytes.Equal(got, sent) {
			t.Fatalf("%d bytes came back changed", size)
		}
	}
}
