// Package library times each operator, from FromSlice to Collect, beside the plain Go program that a user
// would write instead, and checks that both give the same records. The metric x-plain is how many times
// faster cleave is.
//
//	go test ./bench/library -run '^$' -bench . -benchtime 3x -records 4000000
package library
