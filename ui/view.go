package ui

import (
	"slices"

	"github.com/cleave/cleave/profile"
)

// A view is what the page draws. page/types.js mirrors it.
type view struct {
	Live    bool             `json:"live"`
	Profile *profile.Profile `json:"profile"`
	Verdict profile.Verdict  `json:"verdict"`
	Paces   []profile.Pace   `json:"paces"` // of each stage
}

func newView(p *profile.Profile, live bool) view {
	if p == nil {
		return view{Live: live}
	}
	v := view{Live: live, Profile: withLists(*p), Verdict: p.Verdict()}
	for _, stage := range p.Stages {
		v.Paces = append(v.Paces, stage.Pace())
	}
	// Keys may be any bytes, which JSON would lose.
	v.Profile.Exchanges = slices.Clone(v.Profile.Exchanges)
	for i := range v.Profile.Exchanges {
		exchange := &v.Profile.Exchanges[i]
		exchange.Parts, exchange.HotKeys = withKeyTexts(exchange.Parts), slices.Clone(exchange.HotKeys)
		for j, hot := range exchange.HotKeys {
			exchange.HotKeys[j].Key = []string{profile.KeyText(hot.Key)}
		}
	}
	v.Profile.Outputs = slices.Clone(v.Profile.Outputs)
	for i, output := range v.Profile.Outputs {
		v.Profile.Outputs[i].Parts, v.Profile.Outputs[i].Path = withKeyTexts(output.Parts), profile.Printable(output.Path)
	}
	return v
}

func withKeyTexts(parts []profile.Part) []profile.Part {
	parts = slices.Clone(parts)
	for i, part := range parts {
		if part.From != nil {
			parts[i].From = []string{profile.KeyText(part.From)}
		}
	}
	return parts
}
