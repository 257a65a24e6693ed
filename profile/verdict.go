package profile

// A Verdict is what to know of a job at a glance.
type Verdict struct {
	BytesPerSecond float64 `json:"bytesPerSecond"`
}

// Verdict sums up the profile.
func (p *Profile) Verdict() Verdict {
	if p.Seconds == 0 {
		return Verdict{}
	}
	return Verdict{BytesPerSecond: float64(p.InputBytes) / p.Seconds}
}
