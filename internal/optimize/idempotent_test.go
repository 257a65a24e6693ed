package optimize

import (
	"reflect"
	"strings"
	"testing"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/source"
)

type unprobeable struct{ op.Source }

func (unprobeable) CanProbe([]source.Split) bool { return false }

// loopedJob is a sum over ranges and a join inside an iteration, then a sort into a folder.
func loopedJob() *plan.Plan {
	key := op.KeyOf([]shards.KeyField{{Name: "k", Type: "int"}})
	node := func(kind plan.Kind, ranges *plan.Ranges, inputs ...*plan.Node) *plan.Node {
		n := &plan.Node{Kind: kind, Name: string(kind), Ranges: ranges, KeepsRecords: true}
		for _, input := range inputs {
			n.Inputs, n.Keys = append(n.Inputs, plan.Pipe(input)), append(n.Keys, key)
		}
		return n
	}
	read := &plan.Node{Kind: plan.Source, Source: unprobeable{}, Input: &source.Input{}}
	step := &plan.Node{Kind: plan.StepInput}
	sum := node(plan.Aggregate, nil, node(plan.Partition, &plan.Ranges{Whole: true}, step))
	join := node(plan.Join, nil, sum, node(plan.Partition, &plan.Ranges{Whole: true}, read))
	join.Join = &plan.JoinSpec{Strategy: plan.Adaptive}
	step.Iteration = node(plan.Iterate, nil, read, node(plan.MapPartition, nil, join))
	sink := node(plan.Sink, nil, node(plan.Sort, &plan.Ranges{}, node(plan.Sort, &plan.Ranges{}, step.Iteration)))
	sink.Output = &plan.Output{Folder: true}
	return plan.New([]*plan.Node{sink}, 4)
}

func TestOptimizingTwiceChangesNothing(t *testing.T) {
	p := loopedJob()
	if err := Optimize(p); err != nil {
		t.Fatal(err)
	}
	once, changes := p.Describe(), len(p.Changes)
	if count := strings.Count(plan.Text(once, nil), " Boundaries "); count != 3 {
		t.Errorf("%d channels were rewritten, want 3:\n%s", count, plan.Text(once, p.Changes))
	}
	if err := Optimize(p); err != nil {
		t.Fatal(err)
	}
	if twice := p.Describe(); !reflect.DeepEqual(once, twice) || len(p.Changes) != changes {
		t.Errorf("once:\n%s\ntwice:\n%s", plan.Text(once, nil), plan.Text(twice, p.Changes[changes:]))
	}
}

func TestTheValidatorRefusesKeysThatSpanParts(t *testing.T) {
	p := loopedJob()
	if err := Optimize(p); err != nil {
		t.Fatal(err)
	}
	for _, node := range p.Nodes {
		if node.Kind == plan.Aggregate {
			node.Inputs[0].From.Props.Whole = false
		}
	}
	if err := validate(p); err == nil || !strings.Contains(err.Error(), "required whole keys (k:int), got partitioning range (k:int), keys may span parts") {
		t.Errorf("got %v", err)
	}
}
