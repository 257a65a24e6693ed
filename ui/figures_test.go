package ui_test

import (
	"math"
	"strings"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/profile"
)

// These tests check that the figures of real jobs support what the views say of them.

func TestPredictionIsOfMergedRecords(t *testing.T) {
	for i, part := range run(t, wordCount, 20_000).Exchanges[0].Parts {
		if ratio := float64(part.Predicted) / float64(part.Merged); part.Merged >= part.Rows || math.Abs(ratio-1) > 0.4 {
			t.Errorf("part %d is %+v", i, part)
		}
	}
}

func TestVerdictFollowsTheCut(t *testing.T) {
	// Lines grow with their keys, so parts that are equal in bytes are far from equal in rows.
	lines := make([]string, 2000)
	for i := range lines {
		lines[i] = strings.Repeat("a", 1+i)
	}
	key := cleave.Itself[string]()
	for _, test := range []struct {
		name, unit, finding string
		build               func(lines cleave.DataSet[string])
	}{
		{"rows", "rows", "", func(d cleave.DataSet[string]) { cleave.WriteLines(d.Sort(key), "out") }},
		{"bytes", "bytes", "", func(d cleave.DataSet[string]) { cleave.WriteLines(d.Sort(key), "out", cleave.BalanceBytes()) }},
		{"weight", "", "", func(d cleave.DataSet[string]) {
			cleave.WriteLines(d.Sort(key).BalanceBy(func(line string) int64 { return int64(len(line)) }), "out")
		}},
		{"bounds", "rows", "given bounds", func(d cleave.DataSet[string]) {
			cleave.WriteLines(d.PartitionByRange(key).WithBounds(cleave.Bound{"aaa"}), "out")
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := run(t, func(_ testing.TB, env *cleave.Env, _ int) { test.build(cleave.FromSlice(env, lines)) }, 0)
			if cut := p.Exchanges[0].Cut; cut != profile.Cut(test.name) {
				t.Errorf("the exchange was cut by %q", cut)
			}
			verdict := p.Verdict()
			switch balance := verdict.Balance; {
			case (balance == nil) != (test.unit == ""):
				t.Errorf("the balance is %+v", balance)
			case balance != nil && (balance.Unit != test.unit || balance.Uneven != (test.finding != "")):
				t.Errorf("the balance is %+v", balance)
			case !strings.Contains(strings.Join(verdict.Findings, " "), test.finding):
				t.Errorf("the findings are %q", verdict.Findings)
			}
		})
	}
}
