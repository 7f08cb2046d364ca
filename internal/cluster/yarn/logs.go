package yarn

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/cluster"
)

const (
	// logWindow is how much of the end of a log is asked for at first.
	logWindow = 16 << 10
	// endLines is how much of each log is shown after a failure.
	endLines = 40
	// The limits on one visit to the logs: for their ends, and for all that is new.
	endPatience, copyPatience = 30 * time.Second, 2 * time.Minute
	// dialPatience is short because a firewall before the web ports is common.
	dialPatience = 3 * time.Second
)

// logFiles returns the URLs of the latest attempt's stderr and stdout, or none
// before it has a container. Only the ResourceManager's web service tells
// where a container ran that has ended.
func (d *driver) logFiles(ctx context.Context) ([]string, error) {
	web := d.client.manager.current().web
	body, err := d.get(ctx, web+"/ws/v1/cluster/apps/"+d.ID()+"/appattempts", url.Values{}, "application/json")
	if err != nil {
		return nil, err
	}
	defer body.Close()
	page, err := lastLogsLink(io.LimitReader(body, 8<<20))
	if err != nil {
		return nil, fmt.Errorf("reading the attempts from %s: %w", web, err)
	}
	// The link is to a page for people, NODE/node/containerlogs/CONTAINER/USER.
	_, page, _ = strings.Cut(page, "//")
	node, rest, ok := strings.Cut(page, "/node/containerlogs/")
	if !ok {
		return nil, nil
	}
	scheme, _, _ := strings.Cut(web, ":")
	container, _, _ := strings.Cut(rest, "/")
	folder := scheme + "://" + node + "/ws/v1/node/containers/" + container + "/logs/"
	return []string{folder + "stderr", folder + "stdout"}, nil
}

// lastLogsLink reads token by token, since builds of Hadoop nest the list of attempts differently.
func lastLogsLink(reply io.Reader) (link string, err error) {
	var previous json.Token
	for decoder := json.NewDecoder(reply); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return link, nil
		} else if err != nil {
			return "", err
		}
		if text, _ := token.(string); previous == "logsLink" && text != "" {
			link = text
		}
		previous = token
	}
}

func (d *driver) get(ctx context.Context, page string, query url.Values, format string) (io.ReadCloser, error) {
	query.Set("user.name", d.client.user.Short)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", format)
	// Like the RPC, this goes straight to the cluster, through no proxy.
	web := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: (&net.Dialer{Timeout: dialPatience}).DialContext}}
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("%s: %s", page, response.Status)
	}
	return response.Body, nil
}

// errBehind means that a log has grown by more than was asked for.
var errBehind = errors.New("the log grows faster than it is read")

// copyEnd copies a log from offset on, or its last window bytes if offset is
// negative, and returns the log's length. The NodeManager has no way to ask
// for an offset: it serves the end of a file, under a heading with the length.
func (d *driver) copyEnd(ctx context.Context, w io.Writer, file string, offset, window int64) (int64, error) {
	body, err := d.get(ctx, file, url.Values{"size": {strconv.FormatInt(-window, 10)}}, "text/plain")
	if err != nil {
		return 0, err
	}
	defer body.Close()
	text := bufio.NewReader(body)
	length, err := readHeading(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", file, err)
	}
	first := max(length-window, 0)
	if offset < 0 || offset > length {
		offset = first
	}
	if offset < first {
		return length, errBehind
	}
	if _, err := io.CopyN(io.Discard, text, offset-first); err != nil {
		return 0, err
	}
	n, err := io.CopyN(w, text, length-offset)
	return offset + n, err
}

func readHeading(text *bufio.Reader) (length int64, err error) {
	for range 20 {
		line, err := text.ReadSlice('\n')
		if err != nil {
			break
		}
		switch name, value, _ := strings.Cut(strings.TrimSpace(string(line)), ":"); name {
		case "LogLength":
			if length, err = strconv.ParseInt(value, 10, 64); err != nil {
				return 0, err
			}
		case "LogContents":
			return length, nil
		}
	}
	return 0, errors.New("the reply is not a log")
}

func (d *driver) Logs(ctx context.Context, w io.Writer, _ cluster.Status) error {
	ctx, cancel := context.WithTimeout(ctx, copyPatience)
	defer cancel()
	files, err := d.logFiles(ctx)
	if err != nil {
		return err
	}
	for _, file := range files {
		offset := d.copied[file]
		end, err := d.copyEnd(ctx, w, file, offset, logWindow)
		for errors.Is(err, errBehind) {
			end, err = d.copyEnd(ctx, w, file, offset, 2*(end-offset))
		}
		if end > 0 {
			d.copied[file] = end
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// printLogEnds shows the last lines of both logs, since a JVM's last words are
// on stderr and Python's on stdout. It does nothing if Logs has shown them.
func (d *driver) printLogEnds(ctx context.Context) error {
	if len(d.copied) > 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, endPatience)
	defer cancel()
	files, err := d.logFiles(ctx)
	if err != nil {
		return err
	}
	for _, file := range files {
		var end bytes.Buffer
		if _, err := d.copyEnd(ctx, &end, file, -1, logWindow); err != nil {
			return err
		}
		if lines := strings.Split(strings.TrimRight(end.String(), "\n"), "\n"); end.Len() > 0 {
			name := file[strings.LastIndexByte(file, '/')+1:]
			d.client.Log.Printf("The end of the driver's %s:\n  | %s", name, strings.Join(lines[max(len(lines)-endLines, 0):], "\n  | "))
		}
	}
	return nil
}
