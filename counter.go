package cleave

import "sync/atomic"

// A Counter is a number that a job's functions add to, from any thread. It appears in the profile.
type Counter struct {
	name  string
	value atomic.Int64
}

// Counter returns the counter of a name. It starts from zero with each Execute.
func (e *Env) Counter(name string) *Counter {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, counter := range e.counters {
		if counter.name == name {
			return counter
		}
	}
	e.counters = append(e.counters, &Counter{name: name})
	return e.counters[len(e.counters)-1]
}

// Add adds n.
func (c *Counter) Add(n int64) { c.value.Add(n) }

// Value returns the total so far.
func (c *Counter) Value() int64 { return c.value.Load() }

func (e *Env) counterValues(reset bool) map[string]int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	values := map[string]int64{}
	for _, counter := range e.counters {
		if values[counter.name] = counter.Value(); reset {
			counter.value.Store(0)
		}
	}
	return values
}
