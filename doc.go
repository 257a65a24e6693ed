// Package cleave is a batch dataflow engine whose speciality is range partitioning: it cuts a data set of
// any size into parts that are equal in size and ordered by key.
//
//	env := cleave.NewEnv(cleave.Parallelism(4))
//	byWord := cleave.By(func(c Count) string { return c.Word })
//
//	words := cleave.FlatMap(cleave.ReadLines(env, input), splitIntoCounts)
//	words.PartitionByRange(byWord).GroupBy(byWord).Reduce(add).WriteText(output, format)
//
//	report, err := env.Execute(ctx)
//
// # Conventions
//
// A step is a method unless it needs a new type parameter; then it is a function. Steps only build a plan.
// Their mistakes come back from Execute, with the file and line that made them.
//
// The same input and options give the same result at any number of threads and any memory limit. Records
// have an input order, which is by input, offset and order of emitting; sorts are stable, and groups are
// seen in that order. The one exception is the order of a join that is not sorted afterwards.
//
// Functions are called from several threads at once, once for each record. Key and weight functions must
// be pure, and may be called again. A function ends the job by returning an error, calling Fail or
// panicking. What it is given is its own to keep, unless the step is declared with Borrows. It must not
// change what a record points to after emitting it.
//
// Records that are shuffled, collected or read by several steps are stored as bytes. Ordinary Go types
// need no registration for that, and keep their unexported fields; those that hold functions, channels or
// interfaces are refused.
package cleave
