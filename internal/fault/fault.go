// Package fault lets a test fail any read, write, sync or rename. Without a hook a check is one atomic load.
package fault

import "sync/atomic"

// An Op is a kind of I/O call.
type Op string

// The calls that can be failed.
const (
	Read   Op = "read"
	Write  Op = "write"
	Sync   Op = "sync"
	Rename Op = "rename"
)

var hook atomic.Pointer[func(Op) error]

// Check comes before an I/O call. Its error takes the place of that call.
func Check(op Op) error {
	if h := hook.Load(); h != nil {
		return (*h)(op)
	}
	return nil
}

// Install makes every Check in the process ask h, from any goroutine, until restore is called.
func Install(h func(Op) error) (restore func()) {
	previous := hook.Swap(&h)
	return func() { hook.Store(previous) }
}
