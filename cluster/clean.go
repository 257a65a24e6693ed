package cluster

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/temporal"

	"github.com/cleave/cleave/profile"
)

// clean removes all that a job has left, however it ended, and returns its packed profile.
func (w *worker) clean(ctx context.Context, ref runRef, committed bool) (packed []byte, err error) {
	run := w.store.under(ref.Folder)
	err = w.perform(ctx, func() error {
		if err := run.delete(ctx, liveObject); err != nil {
			return err
		}
		if !committed {
			if err := w.endStage(ctx, run); err != nil {
				return err
			}
		}
		if spec, err := load[jobSpec](ctx, run, specObject); err == nil {
			if err := clearOutputs(ctx, w.config.Files, run, spec, committed); err != nil {
				return err
			}
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if last, err := load[*profile.Profile](ctx, run, profileObject); err == nil {
			packed = pack(last)
		}
		// From here on, an attempt that is still running clears up after itself.
		if err := run.delete(ctx, specObject); err != nil {
			return err
		}
		return run.clear(ctx)
	})
	return packed, err
}

// endStage cancels the latest stage, and waits until its tasks have stopped.
func (w *worker) endStage(ctx context.Context, run store) error {
	id, err := load[string](ctx, run, stageObject)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err = w.temporal.CancelWorkflow(ctx, id, ""); err == nil {
		err = w.temporal.GetWorkflow(ctx, id, "").Get(ctx, nil)
	}
	_, over := errors.AsType[*serviceerror.NotFound](err)
	if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); err == nil || over || ended {
		return nil
	}
	return passingError{err}
}

// largestPacked is well within what Temporal allows a payload.
const largestPacked = 400 << 10

// pack compresses a profile. If that is not enough, it drops the parts' keys, and then the exchanges.
func pack(p *profile.Profile) []byte {
	for _, shrink := range []func(){
		func() {},
		func() {
			for _, exchange := range p.Exchanges {
				dropKeys(exchange.Parts)
			}
			for _, output := range p.Outputs {
				dropKeys(output.Parts)
			}
		},
		func() { p.Exchanges = nil },
		func() { p.Outputs = nil },
	} {
		shrink()
		var packed bytes.Buffer
		compressor := gzip.NewWriter(&packed)
		if errors.Join(gob.NewEncoder(compressor).Encode(p), compressor.Close()) == nil && packed.Len() <= largestPacked {
			return packed.Bytes()
		}
	}
	return nil
}

func dropKeys(parts []profile.Part) {
	for i := range parts {
		parts[i].From = nil
	}
}

// unpack returns nil if there is no profile.
func unpack(packed []byte) (p *profile.Profile) {
	if reader, err := gzip.NewReader(bytes.NewReader(packed)); err != nil || gob.NewDecoder(reader).Decode(&p) != nil {
		return nil
	}
	return p
}
