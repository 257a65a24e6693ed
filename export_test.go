package cleave

// SkipPasses leaves out some of the optimizer's optional passes.
func SkipPasses(names ...string) Option { return func(e *Env) { e.skipPasses = names } }
