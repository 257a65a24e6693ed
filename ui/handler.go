package ui

import (
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// An Option changes a Handler.
type Option func(*handler)

// AllowHosts lets a Handler answer to more host names or addresses, given without a port.
// The page shows keys and file names, and asks for no password.
func AllowHosts(hosts ...string) Option {
	return func(h *handler) { h.hosts = append(h.hosts, hosts...) }
}

type handler struct {
	snapshot   Snapshot
	hosts      []string
	anyAddress bool
}

// Handler serves the live page at whatever path it is mounted, and the profile's JSON at profile.json below that.
//
// It refuses a request whose Host is not localhost, a loopback address or one of AllowHosts,
// so that a web site cannot read the profile by pointing its own name at this machine.
func Handler(snapshot Snapshot, options ...Option) http.Handler {
	h := &handler{snapshot: snapshot, hosts: []string{"localhost"}}
	for _, option := range options {
		option(h)
	}
	return h
}

func (h *handler) answersTo(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if address, err := netip.ParseAddr(host); err == nil && (h.anyAddress || address.IsLoopback()) {
		return true
	}
	return slices.ContainsFunc(h.hosts, func(allowed string) bool { return strings.EqualFold(allowed, host) })
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Content-Security-Policy", "frame-ancestors 'self'") // the page carries the rest
	// An error in writing means that the browser has gone.
	switch {
	case !h.answersTo(r.Host):
		http.Error(w, "This page does not answer to that host name. Open the address that the job printed.", http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "This page can only be read.", http.StatusMethodNotAllowed)
	case path.Base(r.URL.Path) == "profile.json":
		p := h.snapshot()
		if p == nil {
			http.Error(w, "The job has not started.", http.StatusServiceUnavailable)
			return
		}
		header.Set("Content-Type", "application/json")
		_ = WriteJSON(w, p)
	case r.URL.Query().Has("view"): // a query needs no knowledge of where the page is mounted
		header.Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(newView(h.snapshot(), true))
	default:
		header.Set("Content-Type", "text/html; charset=utf-8")
		_ = writePage(w, newView(h.snapshot(), true))
	}
}
