package api

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// ClientConnections is how many calls a [Client] can have in flight and keep its connections.
	ClientConnections = 128

	retryPause = 250 * time.Millisecond
	// startTime is how long a server that was started together with its client may take to listen.
	startTime = 2 * time.Second
	// keyLife is a little less than the time for which the cluster remembers a key.
	keyLife = 9 * time.Minute
)

// Client calls the API of one server. It is safe for concurrent use.
type Client struct {
	server   *url.URL
	token    string
	patience time.Duration
	http     *http.Client
	// reached is set once the server has taken a call. From then on, one that cannot be reached may be restarting.
	reached atomic.Bool
}

// NewClient returns a client that repeats a call for as long as patience, while the server says to try again.
func NewClient(server, token string, patience time.Duration) (*Client, error) {
	u, err := url.Parse(server)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return nil, errors.New("must be a URL such as http://127.0.0.1:8080")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = ClientConnections, ClientConnections
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		server: u, token: token, patience: patience, http: &http.Client{Transport: transport, CheckRedirect: stay},
	}, nil
}

// Close drops the client's connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Call is one request.
type Call struct {
	Method string
	// Path is escaped already.
	Path  string
	Query url.Values
	// Body is read from its start at each attempt.
	Body *io.SectionReader
	// Bulk is set for a call that moves a whole world, and may take any time.
	Bulk bool
}

// limit returns the context of one attempt, which ends if a server that works would have answered.
func (c Call) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.Bulk {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, 2*quick.patience)
}

// BytesBody returns a [Call.Body] that is in memory.
func BytesBody(body []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body)))
}

// Do makes a call, and decodes its reply into result unless that is nil. A refusal is a [*Problem].
func (c *Client) Do(ctx context.Context, call Call, result any) error {
	body, err := c.Open(ctx, call)
	if err != nil {
		return err
	}
	defer body.Close()
	content, err := io.ReadAll(body)
	if err == nil && result != nil {
		err = json.Unmarshal(content, result)
	}
	if err != nil {
		return fmt.Errorf("reading the reply of %s: %w", c.server.Host, err)
	}
	return nil
}

// Unsettled is the error of a call that may have taken effect all the same, in whole or in part.
type Unsettled struct{ error }

func (u Unsettled) Unwrap() error { return u.error }

// Open makes a call, and returns the body of its success. A write takes effect once however often it is repeated, since
// it is not repeated for longer than the cluster remembers its key.
func (c *Client) Open(ctx context.Context, call Call) (io.ReadCloser, error) {
	key := rand.Text()
	var failing time.Time
	for began := time.Now(); ; {
		body, err := c.try(ctx, call, key)
		problem, answered := errors.AsType[*Problem](err)
		forgotten := call.Method != http.MethodGet && !failing.IsZero() && time.Since(failing) > keyLife
		switch refused := answered && !problem.Temporary(); {
		case refused && forgotten: // It may be refused for what an earlier attempt did.
			return nil, Unsettled{err}
		case !c.reached.Load() && errors.Is(err, syscall.ECONNREFUSED) && time.Since(began) < min(startTime, c.patience):
			// The server may be about to listen.
		case err == nil || refused || !c.reached.Load():
			return body, err
		case forgotten:
			return nil, Unsettled{fmt.Errorf("gave up after %v: %w", keyLife, err)}
		case failing.IsZero():
			failing = time.Now()
		case time.Since(failing) > c.patience:
			return nil, Unsettled{fmt.Errorf("gave up after %v: %w", c.patience, err)}
		}
		select {
		case <-ctx.Done():
			return nil, Unsettled{context.Cause(ctx)}
		case <-time.After(retryPause):
		}
	}
}

func (c *Client) try(ctx context.Context, call Call, key string) (io.ReadCloser, error) {
	ctx, cancel := call.limit(ctx)
	response, err := c.send(ctx, call, key)
	if err != nil {
		cancel()
		if inner, ok := errors.AsType[*url.Error](err); ok {
			err = inner.Err
		}
		return nil, fmt.Errorf("no answer from %s: %w", c.server, err)
	}
	c.reached.Store(true)
	body := replyBody{response.Body, cancel}
	if response.StatusCode/100 == 2 {
		return body, nil
	}
	defer body.Close()
	problem := problemf(response.StatusCode, "%s replied %s: is it a worldmesh server?", c.server, response.Status)
	if response.Header.Get("Content-Type") == problemType {
		_ = json.NewDecoder(io.LimitReader(body, maxBody)).Decode(problem) // The status is enough.
	} else if problem.Status == http.StatusBadGateway || problem.Status == http.StatusGatewayTimeout {
		problem.Status = http.StatusServiceUnavailable // A proxy has lost the node behind it.
	}
	return nil, problem
}

func (c *Client) send(ctx context.Context, call Call, key string) (*http.Response, error) {
	target := strings.TrimSuffix(c.server.String(), "/") + call.Path
	request, err := http.NewRequestWithContext(ctx, call.Method, target, nil)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = call.Query.Encode()
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if call.Method != http.MethodGet {
		request.Header.Set(keyHeader, key)
	}
	if call.Body != nil && call.Body.Size() > 0 {
		request.ContentLength = call.Body.Size()
		request.Body = io.NopCloser(io.NewSectionReader(call.Body, 0, request.ContentLength))
		if request.ContentLength > bodyShare { // A refusal then comes as one, and not as a broken connection.
			request.Header.Set("Expect", "100-continue")
		}
	}
	return c.http.Do(request)
}

type replyBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b replyBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
