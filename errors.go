package cleave

import (
	"errors"

	"github.com/cleave/cleave/internal/exec"
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// An OperatorError is a mistake in a step, or its failure. It has the step's name as Operator, the file
// and line that added it as Site, and the cause as Err.
type OperatorError = plan.Error

// A PanicError is the cause of an OperatorError whose function panicked. It has the panic's Value, its
// file and line as Site, and the Stack.
type PanicError = exec.PanicError

// Fail ends the job with an error, from inside any function that the job calls. It does not return.
func Fail(err error) {
	if err == nil {
		err = errors.New("cleave.Fail was called without an error")
	}
	panic(op.Abort{Err: err})
}

// check leaves the running function, the program's included, if there is an error.
func check(err error) {
	if err != nil {
		Fail(err)
	}
}
