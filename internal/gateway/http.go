package gateway

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpctl/internal/frontend"
	"mcpctl/internal/link"
	"mcpctl/internal/process"
	"mcpctl/internal/upstream"
	"mcpctl/pkg/problem"
)

// HTTPOptions say where and to whom a gateway listens.
type HTTPOptions struct {
	// Address is PORT, :PORT or HOST:PORT. Without a host it is loopback.
	Address string
	NoAuth  bool
	// AllowHosts and AllowOrigins are accepted besides loopback's.
	AllowHosts, AllowOrigins []string
	// Listening is called with the URL once requests are accepted.
	Listening func(url string)
}

// Calls in flight get this long after a signal. Kubernetes waits 30 s.
const drainLimit = 25 * time.Second

// httpServer admits clients, and hands each to its token's router.
type httpServer struct {
	*Gateway
	HTTPOptions
	draining context.Context
	main     *router
	holders  atomic.Pointer[map[tokenDigest]Holder]

	mu        sync.Mutex
	endpoints map[tokenDigest]*admitted
}

type admitted struct {
	*frontend.Endpoint
	holder Holder
	revoke context.CancelFunc
}

// ServeOverHTTP serves until ctx ends, and then lets the calls in flight finish.
func (g *Gateway) ServeOverHTTP(ctx context.Context, options HTTPOptions) error {
	listener, err := listen(&options)
	if err != nil {
		return err
	}
	defer listener.Close()
	s := &httpServer{Gateway: g, HTTPOptions: options, draining: ctx, endpoints: map[tokenDigest]*admitted{}}
	if err := s.prepare(); err != nil {
		return err
	}

	useOneThread()
	var open connections
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		ConnState: open.track,
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	options.Listening("http://" + listener.Addr().String() + "/mcp")
	if err := server.Serve(process.QuickListener(listener)); ctx.Err() == nil {
		return err
	}

	// Not Shutdown, which drops a request on a connection that it has accepted
	// but not read yet.
	server.SetKeepAlivesEnabled(false)
	drained := make(chan struct{})
	go func() {
		open.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(drainLimit):
	}
	return nil
}

// connections are the open ones.
type connections struct {
	sync.WaitGroup
	count atomic.Int32
	widen sync.Once
}

// With more connections than this, requests overlap and every core pays off.
const fewConnections = 8

func (c *connections) track(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		if c.Add(1); c.count.Add(1) > fewConnections {
			c.widen.Do(runtime.SetDefaultGOMAXPROCS)
		}
	case http.StateClosed:
		c.count.Add(-1)
		c.Done()
	}
}

func listen(options *HTTPOptions) (net.Listener, error) {
	address := options.Address
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err == nil && host == "" {
		host = "127.0.0.1"
	}
	if err == nil && options.NoAuth && !upstream.IsLoopback(host) {
		return nil, problem.Invalidf("--no-auth would open every tool to the network at %s", host).WithHint("keep the token, or listen on 127.0.0.1")
	}
	var listener net.Listener
	if err == nil {
		listener, err = net.Listen("tcp", net.JoinHostPort(host, port))
	}
	if err != nil {
		return nil, problem.Invalidf("cannot listen on %s: %w", options.Address, err).WithHint("give a free port, as in --http 8080 or --http 0.0.0.0:8080")
	}
	options.AllowHosts = append(slices.Clip(options.AllowHosts), host)
	return listener, nil
}

func (s *httpServer) prepare() error {
	s.main = s.newRouter(s.options.Request, "")
	if err := s.main.start(); err != nil || s.NoAuth {
		return err
	}
	if _, created, err := Token(s.app, Holder{}, false); err != nil {
		return err
	} else if created {
		s.options.Notef("a bearer token was created; `mcpctl serve token` prints it")
	}
	s.reloadTokens()
	go poll(s.life, s.main.stamp, s.reloadTokens)
	return nil
}

// reloadTokens takes up new tokens, and ends the streams of those that are gone.
func (s *httpServer) reloadTokens() {
	view, err := s.app.Load(s.options.Request)
	if err != nil {
		// A broken config must not keep a withdrawn token alive.
		s.main.loading.Lock()
		view = s.main.view
		s.main.loading.Unlock()
	}
	holders, err := readTokens(s.app, view)
	if err != nil {
		s.options.Notef("warning: stored tokens are not accepted: %s", link.Explain(err))
	}
	s.holders.Store(&holders)
	s.mu.Lock()
	defer s.mu.Unlock()
	for digest, endpoint := range s.endpoints {
		if holder, valid := holders[digest]; !valid || holder != endpoint.holder {
			endpoint.revoke()
			delete(s.endpoints, digest)
		}
	}
}
