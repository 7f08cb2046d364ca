package kubeapi

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// A Ref names an object, or without a Name the objects of its kind. Without a
// Namespace, those are in all namespaces.
type Ref struct{ APIVersion, Resource, Namespace, Name string }

func (r Ref) collection() string {
	path := "/api/"
	if strings.Contains(r.APIVersion, "/") {
		path = "/apis/"
	}
	path += r.APIVersion
	if r.Namespace != "" {
		path += "/namespaces/" + url.PathEscape(r.Namespace)
	}
	return path + "/" + r.Resource
}

// item never leads to a collection or a namespace, which DELETE would empty.
func (r Ref) item() (string, error) {
	for _, name := range []string{r.Namespace, r.Name} {
		if strings.Trim(name, ".") == "" || strings.Contains(name, "/") {
			return "", fmt.Errorf("%q is not a Kubernetes name", name)
		}
	}
	return r.collection() + "/" + url.PathEscape(r.Name), nil
}

// Create makes an object. Here and below, a result that is not nil receives the
// reply, passing faults are retried, and an error from the server is an *Error.
// unsettled is true if a try got no clear answer, whatever became of later ones:
// it may have made the object, or may still be on its way.
func (c *Client) Create(ctx context.Context, ref Ref, object, result any) (unsettled bool, err error) {
	return c.call(ctx, http.MethodPost, ref.collection(), object, result)
}

// Get reads an object.
func (c *Client) Get(ctx context.Context, ref Ref, result any) error {
	return c.callOn(ctx, http.MethodGet, ref, nil, result)
}

// Patch applies a JSON merge patch.
func (c *Client) Patch(ctx context.Context, ref Ref, patch, result any) error {
	return c.callOn(ctx, http.MethodPatch, ref, patch, result)
}

// Preconditions limit a deletion to one object of a name, or to one state of it.
type Preconditions struct {
	UID             string `json:"uid,omitempty"`
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

// Delete removes an object. A nil grace period, in seconds, is the object's own.
func (c *Client) Delete(ctx context.Context, ref Ref, only Preconditions, grace *int64) error {
	options := map[string]any{"propagationPolicy": "Background", "gracePeriodSeconds": grace, "preconditions": only}
	return c.callOn(ctx, http.MethodDelete, ref, options, nil)
}

// GetNamespace reads a namespace, which is itself in none.
func (c *Client) GetNamespace(ctx context.Context, name string) error {
	_, err := c.call(ctx, http.MethodGet, "/api/v1/namespaces/"+url.PathEscape(name), nil, nil)
	return err
}

func (c *Client) callOn(ctx context.Context, method string, ref Ref, body, result any) error {
	path, err := ref.item()
	if err != nil {
		return err
	}
	_, err = c.call(ctx, method, path, body, result)
	return err
}

// List yields the objects that a label selector matches, and reads them a page
// at a time. An error is the last thing that it yields.
func List[T any](ctx context.Context, c *Client, ref Ref, selector string) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for query := (url.Values{"labelSelector": {selector}, "limit": {"250"}}); ; {
			var page struct {
				Metadata struct{ Continue string }
				Items    []T
			}
			if _, err := c.call(ctx, http.MethodGet, ref.collection()+"?"+query.Encode(), nil, &page); err != nil {
				yield(nil, err)
				return
			}
			for i := range page.Items {
				if !yield(&page.Items[i], nil) {
					return
				}
			}
			if page.Metadata.Continue == "" {
				return
			}
			query.Set("continue", page.Metadata.Continue)
		}
	}
}

// A Watch is a stream of the changes to one object.
type Watch struct {
	io.Closer
	events *json.Decoder
}

// Watch starts with the object as it is now, so no version can be too old for it.
// It lasts as long as the server allows, 30 to 60 minutes by default. The server
// checks credentials only at the start, so a watch outlives a short-lived token.
func (c *Client) Watch(ctx context.Context, ref Ref) (*Watch, error) {
	query := url.Values{"watch": {"true"}, "fieldSelector": {"metadata.name=" + ref.Name}}
	body, err := c.open(ctx, ref.collection()+"?"+query.Encode())
	if err != nil {
		return nil, err
	}
	return &Watch{Closer: body, events: json.NewDecoder(body)}, nil
}

// Next reads the object after its next change. After an error, which is io.EOF
// if the watch has just run its time, the caller needs a new Watch.
func (w *Watch) Next(object any) (deleted bool, err error) {
	var event struct {
		Type   string
		Object json.RawMessage
	}
	if err := w.events.Decode(&event); err != nil {
		return false, err
	}
	if event.Type == "ERROR" {
		return false, fmt.Errorf("the watch was ended: %s", event.Object)
	}
	return event.Type == "DELETED", json.Unmarshal(event.Object, object)
}

// Log reads a container's log, from a whole second on unless since is zero. Each
// line starts with its time and a space. To follow is to stay until the container ends.
func (c *Client) Log(ctx context.Context, pod Ref, container string, since time.Time, follow bool) (io.ReadCloser, error) {
	query := url.Values{"container": {container}, "timestamps": {"true"}, "follow": {strconv.FormatBool(follow)}}
	if !since.IsZero() {
		query.Set("sinceTime", since.UTC().Format(time.RFC3339))
	}
	return c.openLog(ctx, pod, query)
}

// Tail reads the last lines of a container's log, as they were printed.
func (c *Client) Tail(ctx context.Context, pod Ref, container string, lines int) (io.ReadCloser, error) {
	return c.openLog(ctx, pod, url.Values{"container": {container}, "tailLines": {strconv.Itoa(lines)}})
}

func (c *Client) openLog(ctx context.Context, pod Ref, query url.Values) (io.ReadCloser, error) {
	path, err := pod.item()
	if err != nil {
		return nil, err
	}
	return c.open(ctx, path+"/log?"+query.Encode())
}
