package exec

import (
	"errors"
)

// receiveVariables hands the stage's broadcast variables to the program, unless it has them already.
func (s *stage) receiveVariables() error {
	var errs []error
	for id, data := range s.work.Variables {
		receiver := s.channels[id].Receiver
		if s.received[receiver] != data {
			work := &Work{Step: stepReceive, Name: "Broadcast", Nodes: []int{s.channels[id].From.ID}, Input: data, Channel: id}
			_, err := s.RunShare(s.ctx, work, work.All())
			s.received[receiver], errs = data, append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// receive decodes stored records into a variable, or into a result that the program collects.
func (s *stage) receive(spans []span) error {
	receiver := s.channels[s.work.Channel].Receiver
	if receiver == nil {
		receiver = s.receivers[s.work.Channel].Receiver
	}
	receiver.Expect(0, s.work.Input.edges())
	return s.runRows(spans, func(t *thread, c *cursor) func(rowTask) error {
		decode := receiver.NewDecoder()
		var unpacker unpacker
		return func(task rowTask) error {
			return t.eachSegment(task, func(from, to int64) error {
				return c.each(t, from, to, func() error {
					t.observe(c)
					unpacker.unpack(s.work.Input.Layout, c.keys, c.values)
					return decode(c.row-int64(len(c.values)), c.values)
				})
			})
		}
	})
}
