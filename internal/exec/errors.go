package exec

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// A PanicError is a panic that ended a job.
type PanicError struct {
	Value any
	Site  string // the file and line that panicked
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic at %s: %v", e.Site, e.Value) }

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// rescue, when deferred, turns a panic into an error, and blames a node for an error that blames none yet.
func rescue(node *plan.Node, err *error) {
	switch value := recover().(type) {
	case nil:
	case op.Abort:
		*err = value.Err
	default:
		*err = &PanicError{Value: value, Site: panicSite(), Stack: debug.Stack()}
	}
	*err = blame(node, *err)
}

func blame(node *plan.Node, err error) error {
	if err == nil || node == nil {
		return err
	}
	if _, blamed := errors.AsType[*plan.Error](err); blamed {
		return err
	}
	return &plan.Error{Operator: cmp.Or(node.Serves, node.Name), Site: node.Site, Err: err}
}

// panicSite returns the first frame below the runtime's own. It is called by rescue.
func panicSite() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/runtime") {
			return fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
		}
	}
}

// check leaves the task if there is an error, through whatever user code is in between.
func check(err error) {
	if err != nil {
		panic(op.Abort{Err: err})
	}
}
