package cleave

import "github.com/cleave/cleave/internal/plan"

// Iterate applies a body to d, then to its own result, steps times in all, and returns the last result.
//
// Body is called once, to build the plan of a step. What it uses that does not depend on its argument is
// computed and partitioned once. Memory does not grow with the number of steps.
func (d DataSet[T]) Iterate(steps int, body func(DataSet[T]) DataSet[T]) DataSet[T] {
	return iterate(d, "Iterate", steps, func(current DataSet[T]) []input { return []input{body(current)} })
}

// IterateWhile is Iterate with a convergence test: it also ends after a step in which the body's second
// result has no records, such as the ranks that still changed.
func IterateWhile[T, U any](start DataSet[T], maxSteps int, body func(DataSet[T]) (next DataSet[T], unsettled DataSet[U])) DataSet[T] {
	return iterate(start, "IterateWhile", maxSteps, func(current DataSet[T]) []input {
		next, unsettled := body(current)
		return []input{next, unsettled}
	})
}

func iterate[T any](start DataSet[T], name string, steps int, body func(DataSet[T]) []input) DataSet[T] {
	if steps < 0 {
		start.env.mistake(name, "%d steps are fewer than none", steps)
	}
	node := &plan.Node{Kind: plan.Iterate, Name: name, Count: int64(steps)}
	current := addStep[T](start.env, &plan.Node{Kind: plan.StepInput, Name: "StepInput", Iteration: node})
	return addStep[T](start.env, node, append([]input{start}, body(current)...)...)
}
