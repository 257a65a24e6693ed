package exec

// move routes stored records into buckets without decoding them.
func (s *stage) move(spans []span) (*Result, error) {
	exchange, err := s.newExchange()
	if err != nil {
		return nil, err
	}
	from := s.work.Input.Layout
	err = s.runRows(spans, func(t *thread, c *cursor) func(rowTask) error {
		writer := exchange.newWriter(t)
		var unpacker unpacker
		return func(task rowTask) error {
			return c.each(t, task.from, task.to, func() error {
				r := records{count: len(c.keys), keys: c.keys, values: c.values}
				switch {
				case s.work.Route.Relabel:
					unpacker.unpack(from, c.keys, c.values)
				case s.work.KeysOnly:
					if r.values = nil; from.Weighted {
						unpacker.unpack(from, c.keys, c.values)
						r.weights = unpacker.weights
					}
				}
				return writer.write(&r)
			})
		}
	})
	if err != nil {
		return nil, err
	}
	return exchange.finish(), nil
}
