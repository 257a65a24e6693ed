package cleave

import (
	"fmt"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// rearrange adds a step that moves records and changes none.
func (d DataSet[T]) rearrange(node *plan.Node, keys ...Key[T]) DataSet[T] {
	node.Borrows, node.KeepsRecords = true, true
	for _, key := range keys {
		node.Keys = append(node.Keys, key.erased(d.env, node.Name))
	}
	return addStep[T](d.env, node, d)
}

// Sort orders all records by a key, and cuts them into partitions whose sizes differ by at most one
// record. It is stable, and a run of equal keys may span partitions.
func (d DataSet[T]) Sort(key Key[T]) DataSet[T] {
	return d.rearrange(&plan.Node{Kind: plan.Sort, Name: "Sort", Ranges: &plan.Ranges{}}, key)
}

// PartitionByRange puts records into partitions that are ascending ranges of a key. Equal keys share a
// partition, and each partition keeps the input order.
//
// The largest partition is as small as any cut between keys allows, and none is empty while there are
// enough keys; ranges.Cuts has the rule. A grouping or SortPartition on the key adds no second shuffle.
func (d DataSet[T]) PartitionByRange(key Key[T]) DataSet[T] {
	return d.rearrange(&plan.Node{Kind: plan.Partition, Name: "PartitionByRange", Ranges: &plan.Ranges{Whole: true}}, key)
}

// PartitionByHash puts records into partitions by the hash of a key. Each keeps the input order.
func (d DataSet[T]) PartitionByHash(key Key[T]) DataSet[T] {
	return d.rearrange(&plan.Node{Kind: plan.Partition, Name: "PartitionByHash"}, key)
}

// PartitionCustom puts each record into the partition, from 0 to count-1, that a function picks.
// Each keeps the input order. The function must depend on the key alone, since a grouping will rely on that.
func (d DataSet[T]) PartitionCustom(key Key[T], pick func(record T, count int) int) DataSet[T] {
	partitioner := func(batch op.Batch, count int, parts []uint32) error {
		for i, record := range recordsOf[T](batch) {
			part := pick(record, count)
			if part < 0 || part >= count {
				return fmt.Errorf("the function picked partition %d, which is not from 0 to %d", part, count-1)
			}
			parts[i] = uint32(part)
		}
		return nil
	}
	return d.rearrange(&plan.Node{Kind: plan.Partition, Name: "PartitionCustom", Partitioner: partitioner}, key)
}

// Rebalance cuts the records, in their order, into partitions whose sizes differ by at most one.
func (d DataSet[T]) Rebalance() DataSet[T] {
	return d.rearrange(&plan.Node{Kind: plan.Partition, Name: "Rebalance", Ranges: &plan.Ranges{}})
}

// SortPartition sorts each partition by a key. It is stable.
func (d DataSet[T]) SortPartition(key Key[T]) DataSet[T] {
	return d.rearrange(&plan.Node{Kind: plan.SortPartition, Name: "SortPartition"}, key)
}
