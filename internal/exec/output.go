package exec

import (
	"fmt"

	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

// An output is a sink on its way from being claimed to being committed.
type output struct {
	node    *plan.Node
	staging Staging
	file    *soleFile
	parts   []shards.Part
}

func (d *driver) begin(node *plan.Node) *output {
	o := &output{node: node}
	var err error
	switch {
	case node.Kind == plan.Collect:
	case d.cluster != nil:
		o.staging, err = d.cluster.Begin(d.ctx, node.ID, node.Output)
	case node.Output.Folder:
		var staging *shards.Staging
		if staging, err = shards.Begin(d.ctx, d.config.Files, node.Output.Path, node.Output.Overwrite); err == nil {
			o.staging = staging
		}
	default:
		o.file = &soleFile{parts: make([]shards.Part, 1)}
		o.file.PendingFile, err = d.config.Files.Replace(d.ctx, node.Output.Path)
	}
	check(blame(node, err))
	return o
}

func (o *output) abort() {
	if o.staging != nil {
		o.staging.Abort()
	} else if o.file != nil && o.file.open != nil {
		o.file.open.discard()
	} else if o.file != nil {
		o.file.Abort()
	}
}

// readableBytes is how much of a value a manifest spells out, beside the exact key.
const readableBytes = 4096

// fill runs the stages that a sink needs.
func (d *driver) fill(o *output) {
	channel := o.node.Inputs[0]
	if o.node.Kind == plan.Collect && (channel.From.Held || isStored(channel.From)) {
		data := d.data(channel.From)
		if !channel.Placed {
			data = data.cutAt(nil)
		}
		work := decoding(o.node, data)
		work.Step, work.Channel = stepReceive, channel.ID
		d.runBy(d.Worker, work)
		d.monitor.count(o.node, data.Rows)
		return
	}
	lanes := d.lanesFrom(channel.From)
	if o.node.Kind == plan.Collect {
		d.collect(o.node, lanes)
		return
	}
	if !channel.Placed {
		lanes[0].Parts = 0
	}
	if d.cluster != nil && (len(lanes) > 1 || !d.writesInParallel(lanes[0])) {
		lanes = []*Work{decoding(channel.From, d.data(channel.From))}
	}
	for i, lane := range lanes {
		if o.file != nil {
			o.file.goesOn = i < len(lanes)-1
		}
		d.write(o, lane)
	}
}

// write runs a lane into a sink.
func (d *driver) write(o *output, work *Work) {
	work.Step, work.Sink, work.Nodes, work.file = stepPipe, o.node.ID, append(work.Nodes, o.node.ID), o.file
	if !o.node.Inputs[0].Placed {
		work.Parts = 0
	}
	work.WriterThreads, work.WriterMemory = d.sizing.threads, d.sizing.writer
	if o.staging != nil {
		work.Location = o.staging.Location()
	}
	key, _ := manifestKey(o.node)
	work.KnownEnds = work.Input != nil && work.Input.ends != nil && work.Input.ends.key.Equal(key) &&
		work.Parts > 0 && len(work.Operators) == 0 && !work.Reduce
	if o.parts = d.run(work).Parts; work.KnownEnds {
		work.Input.ends.setIn(o.parts)
	}
	for _, part := range o.parts {
		if part.First != nil {
			for _, end := range []*shards.Key{part.First, part.Last} {
				end.Values = shortened(key.Show(view.String(end.Bytes)), readableBytes)
			}
		}
	}
}

func (d *driver) commit(o *output) {
	if o.node.Kind == plan.Collect {
		return
	}
	written := profile.Output{Node: o.node.ID, Path: storage.Display(o.node.Output.Name()), Cut: cutBefore(o.node)}
	for _, part := range o.parts {
		shown := profile.Part{Rows: part.Rows, Bytes: part.Bytes}
		if part.First != nil {
			shown.From = shortened(part.First.Values, shownKeyBytes)
		}
		written.Parts = append(written.Parts, shown)
		d.monitor.count(o.node, part.Rows)
	}
	if o.staging != nil {
		check(blame(o.node, o.staging.Commit(d.ctx, manifestOf(o))))
	} else if o.file != nil {
		check(blame(o.node, o.file.Commit()))
	}
	d.monitor.addOutput(written)
	d.warnOfDrift(o.node, written.Parts)
}

func manifestOf(o *output) *shards.Manifest {
	format, props := o.node.Output.Format, o.node.Inputs[0].From.Props
	manifest := &shards.Manifest{Format: format.Name, Compression: format.Compression, Settings: format.Settings, Parts: o.parts}
	key, sorted := manifestKey(o.node)
	if key == nil {
		return manifest
	}
	for _, part := range o.parts {
		if part.First != nil { // an empty key may have become a nil one on its way here
			part.First.Bytes, part.Last.Bytes = append([]byte{}, part.First.Bytes...), append([]byte{}, part.Last.Bytes...)
		}
	}
	manifest.Keys, manifest.Sorted = key.ManifestFields(), sorted
	manifest.KeysSpanParts = len(o.parts) > 1 && !props.Groups(key)
	if props.Given != nil && props.Key.Equal(key) && len(props.Given.Bounds) == len(o.parts)-1 {
		for i, bound := range props.Given.Bounds {
			manifest.Parts[i].Bound = &bound
		}
	}
	return manifest
}

// drift is how much more uneven than their model parts may be without a warning.
const drift = 1.25

func (d *driver) warnOfDrift(sink *plan.Node, parts []profile.Part) {
	given := sink.Inputs[0].From.Props.Given
	if skew := profile.Skew(parts); given != nil && given.Skew > 0 && skew > drift*given.Skew {
		d.monitor.warn(sink, fmt.Sprintf("the keys have drifted, so the parts are uneven: the largest is %.2f times the mean, "+
			"against %.2f in the output that the bounds came from", skew, given.Skew), 0)
	}
}
