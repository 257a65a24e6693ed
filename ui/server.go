package ui

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

// A Server serves the live page until it is closed.
type Server struct {
	server *http.Server
	url    string
	ended  chan struct{}
}

// Serve starts a server at "host:port". Without a host, as in ":8080", it is on loopback only,
// and "" also picks a free port. At "0.0.0.0:8080" anyone who can reach the machine can read the page,
// by its address or host name.
func Serve(addr string, snapshot Snapshot) (*Server, error) {
	host, port, err := net.SplitHostPort(cmp.Or(addr, ":0"))
	if err != nil {
		return nil, fmt.Errorf("cannot serve the page: %w; give HOST:PORT or :PORT", err)
	}
	host = cmp.Or(host, "127.0.0.1")
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("cannot serve the page: %w; choose another address", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	options := []Option{AllowHosts(host)}
	if !bound.IP.IsLoopback() {
		options = append(options, answerAsMachine)
	}
	if bound.IP.IsUnspecified() {
		host = "localhost"
	}
	s := &Server{
		server: &http.Server{Handler: Handler(snapshot, options...), ReadHeaderTimeout: 10 * time.Second},
		url:    "http://" + net.JoinHostPort(host, strconv.Itoa(bound.Port)) + "/",
		ended:  make(chan struct{}),
	}
	go func() {
		defer close(s.ended)
		_ = s.server.Serve(listener) // the job goes on without its page
	}()
	return s, nil
}

// answerAsMachine allows what a foreign site cannot pose as: any address, and the machine's own name.
func answerAsMachine(h *handler) {
	h.anyAddress = true
	if name, err := os.Hostname(); err == nil {
		h.hosts = append(h.hosts, name)
	}
}

// URL returns the address to open in a browser.
func (s *Server) URL() string { return s.url }

// Close stops the server and frees its port.
func (s *Server) Close() error {
	err := s.server.Close()
	<-s.ended
	return err
}
