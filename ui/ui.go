// Package ui shows a job's profile as a web page: live from a server, or saved as one file.
//
//	server, err := ui.Serve("", env.Profile)
//	...
//	report, err := env.Execute(ctx)
//	...
//	err = ui.WriteHTML(file, report)
package ui

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/cleave/cleave/profile"
)

// A Snapshot returns a job's profile as it stands, or nil before the job starts. It is called from
// several goroutines, and what it returns is only read. An Env's Profile method is one.
type Snapshot = func() *profile.Profile

var errNoProfile = errors.New("there is no profile to write: the job was not planned")

// WriteHTML writes the page of a profile as one file that needs no network. A nil profile is an error.
func WriteHTML(w io.Writer, p *profile.Profile) error {
	if p == nil {
		return errNoProfile
	}
	return writePage(w, newView(p, false))
}

// WriteJSON writes a profile as docs/profile.md describes it. A nil profile is an error.
func WriteJSON(w io.Writer, p *profile.Profile) error {
	if p == nil {
		return errNoProfile
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(withLists(*p))
}

// withLists spares readers of the JSON a test for null.
func withLists(p profile.Profile) *profile.Profile {
	p.Written.Nodes, p.Optimized.Nodes, p.Changes = list(p.Written.Nodes), list(p.Optimized.Nodes), list(p.Changes)
	p.Stages, p.Exchanges, p.Outputs = list(p.Stages), list(p.Exchanges), list(p.Outputs)
	p.Lanes, p.Memory = list(p.Lanes), list(p.Memory)
	return &p
}

func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
