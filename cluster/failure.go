package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"go.temporal.io/sdk/temporal"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

// A failure is an error on its way through Temporal.
type failure struct {
	Operator, Site string
	Message        string
	Exists         bool // it matches shards.ErrExists
}

const (
	failureType = "cleave.Failure"
	// longestMessage keeps an error that quotes a long record within a payload.
	longestMessage = 4000
)

func (f failure) Error() string { return f.Message }

func (f failure) Is(target error) bool { return f.Exists && target == shards.ErrExists }

// err returns the error as a local run would have.
func (f failure) err() error {
	if f.Operator == "" {
		return f
	}
	return &cleave.OperatorError{Operator: f.Operator, Site: f.Site, Err: f}
}

// failureOf describes an error of the engine's, or one that has come through Temporal.
func failureOf(err error) (f failure) {
	if applied, ok := errors.AsType[*temporal.ApplicationError](err); ok && applied.Type() == failureType && applied.Details(&f) == nil {
		return f
	}
	if _, ok := errors.AsType[*temporal.TimeoutError](err); ok {
		return failure{Message: "every worker that took one of the tasks died or fell silent; one may be running out of memory"}
	}
	if blamed, ok := errors.AsType[*cleave.OperatorError](err); ok {
		f.Operator, f.Site, err = blamed.Operator, blamed.Site, blamed.Err
	}
	f.Message, f.Exists = fmt.Sprintf("%.*s", longestMessage, err), errors.Is(err, shards.ErrExists)
	return f
}

// activityError returns an error that Temporal retries only if another attempt might not meet it.
func activityError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	f := failureOf(err)
	return temporal.NewApplicationErrorWithOptions(f.Message, failureType, temporal.ApplicationErrorOptions{
		NonRetryable: !isPassing(err), Details: []any{f},
	})
}

// A passingError is one that is known not to last.
type passingError struct{ error }

func (e passingError) Unwrap() error { return e.error }

func isPassing(err error) bool {
	_, passing := errors.AsType[passingError](err)
	_, ofStore := errors.AsType[storeError](err)
	_, ofSystem := errors.AsType[syscall.Errno](err)
	ofPath := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrExist) ||
		errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR)
	return passing || ofStore || ofSystem && !ofPath ||
		errors.Is(err, storage.ErrUnavailable) || errors.Is(err, blocks.ErrCorrupt) || errors.Is(err, shards.ErrBusy)
}
