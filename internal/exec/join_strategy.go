package exec

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/cleave/cleave/internal/plan"
)

// cheapTable is the cost of a table that is built in no time.
const cheapTable = 16 << 20

var sideNames = [2]string{"left", "right"}

// chooseBuildSide returns the side of a join to broadcast, or -1 to partition both.
// It stores a side that might be small enough, and goes by its real size.
func (d *driver) chooseBuildSide(node *plan.Node) int {
	candidates, limits := []int{1, 0}, [2]int64{d.sizing.broadcast, d.sizing.broadcast}
	switch node.Join.Strategy {
	case plan.Adaptive:
		left, right := d.estimateChannel(node.Inputs[0]), d.estimateChannel(node.Inputs[1])
		if left >= 0 && (right < 0 || left < right) {
			candidates = []int{0, 1}
		}
		// One thread builds the table, so a large side is worth it only beside a larger one.
		if left >= 0 && right >= 0 {
			limits[candidates[1]] = min(d.sizing.broadcast, max(2*min(left, right), cheapTable))
		}
	case plan.BroadcastLeft:
		candidates, limits[0] = []int{0}, d.sizing.store*3/4
	case plan.BroadcastRight:
		candidates, limits[1] = []int{1}, d.sizing.store*3/4
	default:
		return -1
	}
	for _, side := range candidates {
		channel, limit := node.Inputs[side], limits[side]
		if !node.Join.CanBuild[side] || channel.From.Kind == plan.Source && channel.From.Input.Bytes > limit {
			continue
		}
		if d.shipped[channel] == nil {
			d.shipped[channel] = d.storeChannel(channel, d.lanesFrom(channel.From), false, Work{}).Data
			d.own(d.shipped[channel])
		}
		if data := d.shipped[channel]; !data.Bucketed && tableCost(data) <= limit {
			d.monitor.explainJoin(node, side, fmt.Sprintf("broadcast the %s side: %s in %s rows",
				sideNames[side], humanize.Bytes(uint64(data.bytes())), humanize.Comma(data.Rows)))
			return side
		}
	}
	d.monitor.explainJoin(node, -1, "shuffled both sides by hash: none that could be broadcast is small enough")
	return -1
}

// probing returns lanes in which a join's other side meets the broadcast one.
func (d *driver) probing(node *plan.Node, side int) []*Work {
	probe := node.Inputs[1-side]
	var lanes []*Work
	if stored := d.shipped[probe]; stored != nil {
		lanes = []*Work{decoding(probe.From, stored)}
	} else {
		lanes = d.lanesFrom(probe.From)
	}
	for _, lane := range fuse(lanes, node) {
		if lane.Builds == nil {
			lane.Builds = map[int]Build{}
		}
		lane.Builds[node.ID] = Build{Side: side, Data: d.shipped[node.Inputs[side]]}
	}
	return lanes
}
