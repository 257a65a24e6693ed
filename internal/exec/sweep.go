package exec

import (
	"maps"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/plan"
)

// Stored data is freed as a garbage collector would do it: before each stage, whatever the unfinished
// sinks no longer lead to goes. Data often shares its sets with other data, and an iteration reads some
// again in every step, which counting references would have to know about.

// own makes the driver responsible for freeing data.
func (d *driver) own(data *Data) {
	if data != nil {
		for _, set := range data.Sets {
			d.owned[set] = true
		}
	}
}

// forgetStep drops what an iteration's last step computed.
func (d *driver) forgetStep(iteration *plan.Node) {
	maps.DeleteFunc(d.outcomes, func(node *plan.Node, _ *outcome) bool { return node.ChangesIn(iteration) })
	maps.DeleteFunc(d.shipped, func(channel *plan.Channel, _ *Data) bool { return channel.From.ChangesIn(iteration) })
}

func (d *driver) sweep() {
	m := marker{driver: d, nodes: map[*plan.Node]bool{}, channels: map[*plan.Channel]bool{}, sets: map[*blocks.Set]bool{}}
	for _, sink := range d.pending {
		m.markNode(sink)
	}
	for _, data := range d.steps {
		m.markData(data)
	}
	maps.DeleteFunc(d.outcomes, func(node *plan.Node, _ *outcome) bool { return !m.nodes[node] })
	maps.DeleteFunc(d.shipped, func(channel *plan.Channel, _ *Data) bool { return !m.channels[channel] })
	for set := range d.owned {
		if !m.sets[set] {
			if d.forget(set); d.cluster != nil {
				d.cluster.Forget(d.ctx, set)
			}
			delete(d.owned, set)
		}
	}
}

type marker struct {
	*driver
	nodes    map[*plan.Node]bool
	channels map[*plan.Channel]bool
	sets     map[*blocks.Set]bool
}

func (m marker) markData(data *Data) {
	if data != nil {
		for _, set := range data.Sets {
			m.sets[set] = true
		}
	}
}

func (m marker) markNode(node *plan.Node) {
	if m.nodes[node] {
		return
	}
	m.nodes[node] = true
	// What changes in an iteration will be computed again, so its inputs are needed even if it is known.
	if known := m.outcomes[node]; known != nil {
		m.markData(known.data)
		if m.markData(known.unrouted); len(node.Loops) == 0 {
			return
		}
	}
	for i, channel := range node.Channels() {
		m.channels[channel] = true
		data := m.shipped[channel]
		m.markData(data)
		if i == 0 && node.Sampler != nil {
			m.markNode(node.Sampler)
		} else if data == nil || len(channel.From.Loops) > 0 {
			m.markNode(channel.From)
		}
	}
}
