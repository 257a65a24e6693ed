package cluster

// WithDefaults fills in what was left out.
func (c Config) WithDefaults() Config { return c.withDefaults() }
