package profile

// A Pace is how fast a stage goes. A figure that is unknown is -1.
type Pace struct {
	Fraction       float64 `json:"fraction"` // of its latest run, from 0 to 1
	BytesPerSecond float64 `json:"bytesPerSecond"`
	SecondsLeft    float64 `json:"secondsLeft"`
}

// Pace returns the stage's progress. Its rate and time left are known only in its first run,
// since its time adds up all runs and its bytes do not.
func (s Stage) Pace() Pace {
	pace := Pace{Fraction: -1, BytesPerSecond: -1, SecondsLeft: -1}
	if s.TotalBytes > 0 {
		pace.Fraction = min(float64(s.DoneBytes)/float64(s.TotalBytes), 1)
	}
	if s.Runs == 1 && s.DoneBytes > 0 && s.Seconds > 0 {
		pace.BytesPerSecond = float64(s.DoneBytes) / s.Seconds
		if s.Running && s.TotalBytes >= s.DoneBytes {
			pace.SecondsLeft = float64(s.TotalBytes-s.DoneBytes) / pace.BytesPerSecond
		}
	}
	return pace
}
