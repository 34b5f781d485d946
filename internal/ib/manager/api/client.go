package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// Client talks to one manager.
type Client struct {
	address, base, token string
	http                 http.Client
}

// NewClient returns a client for a URL or a socket's path or, if the address is
// empty, for this user's one running manager.
func NewClient(address, token string) (c *Client, err error) {
	if address == "" {
		if address, err = findSocket(); err != nil {
			return nil, err
		}
	}
	transport := &http.Transport{DisableKeepAlives: true}
	c = &Client{address: address, base: strings.TrimRight(address, "/"), token: token, http: http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if _, _, err := net.SplitHostPort(address); err == nil && !strings.Contains(address, "/") {
		c.base = "http://" + address
	} else if !strings.Contains(address, "://") {
		c.base, transport.DialContext = "http://weft", func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", address)
		}
	}
	return c, nil
}

// Call sends body as JSON, unless it is nil, and returns the answer as it came.
// A refusal is an *Error.
func (c *Client) Call(ctx context.Context, method, path string, body any) ([]byte, error) {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, &content)
	if err != nil {
		return nil, err
	}
	if request.Header.Set("Content-Type", "application/json"); c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("no answer from the manager at %s: %w", c.address, failure.Err)
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return answer, err
	}
	failure := &Error{Status: response.StatusCode}
	if json.Unmarshal(answer, failure) != nil || failure.Message == "" {
		failure.Message = fmt.Sprintf("%s answers %q, unlike a Weft manager", c.address, response.Status)
	}
	return nil, failure
}
