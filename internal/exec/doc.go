// Package exec runs an optimized plan.
//
// It has two halves. The driver walks the plan from its sinks, cuts it into stages at the batch edges,
// and does the little that one task does: merging samples, picking boundaries and cuts, counting
// supersteps. It describes each stage as Work, which is plain data, and hands that to a Scheduler.
// A Worker runs a share of some Work on its threads. On one machine the share is all of it.
//
// Between stages records are Data: encoded bytes in a block store, in one total order, with the row at
// which each partition starts. A task is a range of those rows, or a piece of a source.
package exec
