package profile

import (
	"strings"
	"testing"
)

func exchangeOf(node int, cut Cut, hot int64, rows ...int64) Exchange {
	e := Exchange{Node: node, Cut: cut}
	for _, count := range rows {
		e.Parts, e.Rows = append(e.Parts, Part{Rows: count}), e.Rows+count
	}
	if hot > 0 {
		e.HotKeys = []HotKey{{Key: []string{"US", "\x1b"}, Rows: hot}}
	}
	return e
}

func TestVerdictOnBalance(t *testing.T) {
	for _, test := range []struct {
		name      string
		exchanges []Exchange
		skew      float64
		hot       bool
		finding   string
	}{
		{"none", nil, 0, false, ""},
		{"no rows", []Exchange{exchangeOf(1, ByRows, 0, 0, 0)}, 0, false, ""},
		{"one part", []Exchange{exchangeOf(1, ByRows, 10, 100)}, 0, false, ""},
		{"even", []Exchange{exchangeOf(1, ByRows, 10, 50, 50)}, 1, false, ""},
		{"as even as three rows can be", []Exchange{exchangeOf(1, ByRows, 0, 1, 1, 1, 0, 0, 0)}, 2, false, ""},
		{"a hot key that spans parts", []Exchange{exchangeOf(1, ByRows, 80, 50, 50)}, 1, true, ""},
		{"the worst counts", []Exchange{exchangeOf(1, ByRows, 0, 50, 50), exchangeOf(2, ByRows, 75, 75, 25)}, 1.5, true, `“US, \x1b” has 75%`},
		{"few keys", []Exchange{exchangeOf(1, ByRows, 0, 50, 50, 0, 0)}, 2, false, "too few keys"},
		{"bounds", []Exchange{exchangeOf(1, ByBounds, 0, 75, 25)}, 1.5, false, "given bounds"},
		{"buckets are no parts", []Exchange{exchangeOf(1, ByBuckets, 0, 75, 25)}, 0, false, ""},
	} {
		v := (&Profile{Exchanges: test.exchanges}).Verdict()
		var skew float64
		if v.Balance != nil {
			skew = v.Balance.Skew
		}
		findings := strings.Join(v.Findings, " ")
		if skew != test.skew || (v.Hot != nil) != test.hot || (findings == "") != (test.finding == "") || !strings.Contains(findings, test.finding) {
			t.Errorf("%s: skew %v, hot key %+v, findings %q", test.name, skew, v.Hot, findings)
		}
	}
}

func TestVerdictOnSpeed(t *testing.T) {
	p := &Profile{
		State: Done, Seconds: 4, Threads: 4, InputBytes: 400, InputRows: 40, SpilledBytes: 3e9, MemoryLimit: 1e9,
		Stages: []Stage{{Seconds: 1}, {Seconds: 3}},
		Lanes:  []Lane{{Spans: []Span{{Stage: 0, End: 1}, {Stage: 1, Start: 1, End: 4}}}},
		Memory: []MemorySample{{Bytes: 7}, {Bytes: 5}},
	}
	v := p.Verdict()
	if v.BytesPerSecond != 100 || v.RowsPerSecond != 10 || v.Slowest != 1 || v.PeakMemory != 7 || len(v.Findings) != 2 {
		t.Fatalf("the verdict is %+v", v)
	}
	if !strings.Contains(v.Findings[0], "3.0 GB went to disk") || !strings.Contains(v.Findings[1], "1.0 of 4 threads") {
		t.Errorf("the findings are %q", v.Findings)
	}
	p.Threads, p.SpilledBytes = 1, 0
	if findings := p.Verdict().Findings; len(findings) > 0 {
		t.Errorf("one busy thread has the findings %q", findings)
	}
}

func TestPace(t *testing.T) {
	for _, test := range []struct {
		stage Stage
		want  Pace
	}{
		{Stage{Running: true, Runs: 1, Seconds: 2, DoneBytes: 100, TotalBytes: 400}, Pace{0.25, 50, 6}},
		{Stage{Running: true, Runs: 1, Seconds: 2, DoneBytes: 100, TotalBytes: -1}, Pace{-1, 50, -1}},
		{Stage{Running: true, Runs: 1, Seconds: 2, DoneBytes: 500, TotalBytes: 400}, Pace{1, 250, -1}},
		{Stage{Running: true, Runs: 1, Seconds: 2, TotalBytes: 400}, Pace{0, -1, -1}},
		{Stage{Running: true, Runs: 3, Seconds: 2, DoneBytes: 100, TotalBytes: 400}, Pace{0.25, -1, -1}},
	} {
		if got := test.stage.Pace(); got != test.want {
			t.Errorf("%+v has the pace %+v, want %+v", test.stage, got, test.want)
		}
	}
}

func TestTexts(t *testing.T) {
	for _, test := range [][2]string{
		{DurationText(0.0854), "85 ms"}, {DurationText(0.9999), "1.00 s"}, {DurationText(59.99), "1 min 00 s"}, {DurationText(7500), "2 h 05 min"},
		{PercentText(0.2857), "29%"}, {PercentText(0.0999), "10%"}, {PercentText(0.00431), "0.43%"},
		{KeyText([]string{"a,b"}), "a,b"}, {KeyText([]string{"a,b", "", "c ", "é\xff\n"}), `"a,b", "", "c ", é\xff\n`},
	} {
		if test[0] != test[1] {
			t.Errorf("got %s, want %s", test[0], test[1])
		}
	}
}
