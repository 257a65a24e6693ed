// Package ranges cuts ordered data into ranges of equal weight. It needs nothing else of cleave.
//
// There are three steps, each useful alone:
//
//   - Sample. Each task feeds a [Reservoir], and [Merge] makes one uniform sample of theirs, however
//     unequal the tasks were.
//   - Route. Boundaries picked from the sample send each key to a range of roughly the right size.
//   - Cut. Once exact weights are known, [Cuts] finds the parts whose largest is the least possible, and
//     [PartsFor] the number of parts that a size limit needs. [EvenCuts] does it for rows of equal weight.
//
// Nothing here reads a clock or a global random source: equal arguments give equal results.
package ranges
