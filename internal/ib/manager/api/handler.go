package api

import (
	"bufio"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

const (
	maxBody    = 8 << 20 // a partition that lists every port of the largest subnet takes 1.5 MiB
	maxReaders = 2       // large answers in progress for strangers; more wait for their turn
	readTime   = time.Minute
)

var largeAnswers = []string{"/v1/fabric", "/v1/topology", "/v1/routes", "/v1/snapshot", "/v1/counters", "/metrics/ports", "/", "/page-data"}

// handler serves one listener.
type handler struct {
	Backend
	owner   bool   // only the manager's own user can connect
	token   string // that makes another caller trusted; if empty, nothing does
	guard   hostGuard
	granted func(what, to string)
	readers chan struct{}
	page    livePage
}

// A request is an HTTP request with what every endpoint needs.
type request struct {
	*http.Request
	State
	trusted bool
}

// An endpoint returns what to encode as JSON, or an http.HandlerFunc that answers in another form.
type endpoint func(*request) (any, error)

func (h *handler) routes() http.Handler {
	h.readers = make(chan struct{}, maxReaders)
	mux := http.NewServeMux()
	for pattern, serve := range map[string]endpoint{
		"GET /v1/status":   func(r *request) (any, error) { return r.status(), nil },
		"GET /v1/fabric":   whenUp(func(r *request) (any, error) { return r.fabric(), nil }),
		"GET /v1/topology": whenUp(topologyFile),
		"GET /v1/routes":   whenUp(routesFile),
		"GET /v1/snapshot": whenUp(snapshotFile),
		"GET /{$}":         whenUp(h.page.html),
		"GET /page-data":   whenUp(h.page.data),
		"GET /v1/path":     whenUp(pathBetween),
		"GET /v1/counters": func(r *request) (any, error) { return r.counters(r.URL.Query().Get("port")) },
		"GET /metrics":     func(r *request) (any, error) { return managerMetrics(&r.State), nil },

		"GET /metrics/ports": func(r *request) (any, error) { return portMetrics(&r.State), nil },
		"GET /v1/partitions": h.private(func(r *request) (any, error) { return r.partitions(), nil }),

		"POST /v1/sweep":         h.change("sweep", h.command(h.Sweep)),
		"POST /v1/reroute":       h.change("reroute", h.command(h.Reroute)),
		"POST /v1/reload":        h.change("reload", h.command(h.Reload)),
		"POST /v1/counters/read": h.change("read counters", h.command(h.ReadCounters)),
		"POST /v1/drain":         h.change("drain", h.drain(true)),
		"POST /v1/undrain":       h.change("undrain", h.drain(false)),

		"PUT /v1/partitions":           h.change("set a partition", h.setPartition),
		"DELETE /v1/partitions/{name}": h.change("delete a partition", h.deletePartition),
	} {
		mux.Handle(pattern, h.serve(serve))
	}
	mux.Handle("/", h.serve(func(r *request) (any, error) {
		return nil, &Error{http.StatusNotFound, fmt.Sprintf("the API has no %.10s %.80q", r.Method, r.URL.Path)}
	}))
	return mux
}

func (h *handler) trusts(r *http.Request) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(h.token)) // so that the length stays secret too
	return h.owner || h.token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func (h *handler) serve(serve endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		trusted := h.trusts(r)
		if err := h.guard.check(r); err != nil && !trusted {
			writeJSON(w, nil, err)
			return
		}
		if !trusted && slices.Contains(largeAnswers, r.URL.Path) {
			select {
			case h.readers <- struct{}{}:
				defer func() { <-h.readers }()
			case <-r.Context().Done():
				return
			}
		}
		if !trusted {
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(readTime)) // every real connection has one
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		answer, err := serve(&request{Request: r, State: h.State(), trusted: trusted})
		if other, ok := answer.(http.HandlerFunc); ok && err == nil {
			other(w, r)
			return
		}
		writeJSON(w, answer, err)
	}
}

func writeJSON(w http.ResponseWriter, answer any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		failure := classify(err)
		if answer = failure; failure.Status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		w.WriteHeader(failure.Status)
	}
	_ = json.NewEncoder(w).Encode(answer) // fails only if the caller has gone
}

func classify(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	if errors.Is(err, ErrNotMaster) {
		return &Error{http.StatusServiceUnavailable, err.Error()}
	}
	if errors.Is(err, partition.ErrUnknown) {
		return &Error{http.StatusNotFound, err.Error()}
	}
	return &Error{http.StatusConflict, err.Error()}
}

func whenUp(serve endpoint) endpoint {
	return func(r *request) (any, error) {
		if r.Snapshot == nil {
			return nil, fmt.Errorf("%w; its role is %s", ErrNotMaster, roles[r.Role])
		}
		return serve(r)
	}
}

func (h *handler) private(serve endpoint) endpoint {
	return func(r *request) (any, error) {
		switch {
		case r.trusted:
			return serve(r)
		case h.token == "":
			return nil, &Error{http.StatusForbidden, "over TCP this needs a token, and the manager has no api_token_file"}
		}
		return nil, &Error{http.StatusUnauthorized, "over TCP this needs the token in the manager's api_token_file"}
	}
}

func (h *handler) change(what string, serve endpoint) endpoint {
	return h.private(func(r *request) (any, error) {
		if !h.owner {
			h.granted(what, r.RemoteAddr)
		}
		return serve(r)
	})
}

// command answers with the status that a change has led to.
func (h *handler) command(do func(context.Context) error) endpoint {
	return func(r *request) (any, error) {
		err := do(r.Context())
		r.State = h.State()
		return r.status(), err
	}
}

func (r *request) decode(into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return &Error{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d MiB", maxBody>>20)}
	}
	if err == nil && decoder.More() {
		err = errors.New("more follows the first value")
	}
	if err != nil {
		form, _ := json.Marshal(into) // of strings
		return &Error{http.StatusBadRequest, fmt.Sprintf("the body is not JSON of the form %.80s: %.200v", form, err)}
	}
	return nil
}

func pathBetween(r *request) (any, error) {
	query := r.URL.Query()
	if query.Get("from") == "" || query.Get("to") == "" {
		return nil, &Error{http.StatusBadRequest, "a path needs both from and to"}
	}
	return r.path(query.Get("from"), query.Get("to"), r.trusted)
}

func textFile(write func(*bufio.Writer)) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		out := bufio.NewWriter(abortOnError{w})
		write(out)
		_ = out.Flush() // cannot return an error
	}
}

// abortOnError ends the request when its caller has gone, rather than let it
// format a gigabyte of tables for nobody.
type abortOnError struct{ w http.ResponseWriter }

func (a abortOnError) Write(p []byte) (int, error) {
	if _, err := a.w.Write(p); err != nil {
		panic(http.ErrAbortHandler)
	}
	return len(p), nil
}

func topologyFile(r *request) (any, error) {
	t := topo.Topology{Fabric: r.Names.Apply(r.Snapshot.Fabric), LIDs: r.Snapshot.LIDs, Origin: r.Snapshot.Self}
	return textFile(func(w *bufio.Writer) { _ = t.Write(w) }), nil
}

func routesFile(r *request) (any, error) { return textFile(r.Snapshot.DumpTables), nil }

func (h *handler) drain(drained bool) endpoint {
	return func(r *request) (any, error) {
		var body DrainRequest
		if err := r.decode(&body); err != nil {
			return nil, err
		}
		end, err := r.drainTarget(body.Port)
		if err != nil {
			return nil, err
		}
		return r.drainAt(end), h.Drain(r.Context(), end, drained)
	}
}

func (h *handler) setPartition(r *request) (any, error) {
	var body PartitionRequest
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	err := h.SetPartition(r.Context(), body.Definition)
	r.State = h.State()
	return r.partitions(), err
}

func (h *handler) deletePartition(r *request) (any, error) {
	err := h.DeletePartition(r.Context(), r.PathValue("name"))
	r.State = h.State()
	return r.partitions(), err
}
