package optimize

import (
	"errors"

	"github.com/cleave/cleave/internal/plan"
)

// validate reads the finished plan and changes nothing. It refuses what the program asked for and cannot
// have, and checks what each node requires against what it gets, which catches the optimizer's own faults.
func validate(p *plan.Plan) error {
	for _, node := range p.Nodes {
		if err := errors.Join(checkProgram(node), checkPhysical(p, node)); err != nil {
			return err
		}
	}
	return nil
}

func checkProgram(node *plan.Node) error {
	if (node.Kind == plan.Sink || node.Kind == plan.Collect) && len(node.Loops) > 0 {
		return node.Errorf("its input changes in each step of the iteration at %s; use the iteration's result", node.Loops[0].Site)
	}
	for _, channel := range node.Channels() {
		from := channel.From
		if from.Type == nil || (!channel.Batch && !channel.Encodes()) {
			continue
		}
		if err := from.Type.Check(); err != nil {
			return from.Errorf("its records must be stored on their way to %s: %w", node.Name, err)
		}
	}
	return nil
}

func checkPhysical(p *plan.Plan, node *plan.Node) error {
	fault := func(required, actual string) error {
		return node.Errorf("a fault in cleave's optimizer: required %s, got %s", required, actual)
	}
	if node.Parallelism < 1 {
		return fault("a parallelism", "none")
	}
	if len(p.Consumers(node)) > 1 && producesRecords(node) && !node.Held {
		return fault("an output that is computed once", "one that is piped to several consumers")
	}
	for i, channel := range node.Inputs {
		in := channel.From.Props
		switch {
		case channel.Ship == plan.Range && channel.Ranges.Given == nil:
			return fault("a distribution or a sample", "a bare range channel")
		case channel.Ship == plan.Rebalance && node.Kind != plan.Cuts:
			return fault("a Cuts step", "a bare rebalance channel")
		case channel.Ship != plan.Forward || (!node.IsGrouping() && node.Kind != plan.Join && node.Kind != plan.CoGroup):
		case !in.Groups(node.Keys[i]):
			return fault("whole keys "+node.Keys[i].String(), "partitioning "+in.Partitioning())
		case !channel.Sort && !in.Adjacent(node.Keys[i]):
			return fault("records sorted by "+node.Keys[i].String(), "order "+in.Ordering())
		case in.Scheme != node.Inputs[0].From.Props.Scheme:
			return fault("inputs with the same boundaries", in.Scheme+" and "+node.Inputs[0].From.Props.Scheme)
		}
	}
	return nil
}
