package view

// Touch fetches some elements into the cache, for a loop that would wait for each in turn. It does
// nothing but load, so that its misses overlap. An element is stride values, and may lie past the end.
//
//go:noinline
func Touch[T any](values []T, stride int, elements []uint32) (sum byte) {
	const cached = 512 << 10
	size, bytes := stride*SizeOf[T](), Memory(values)
	if len(bytes) <= cached {
		return 0
	}
	// Reading a byte of a pointer is harmless, since nothing is made of it.
	for _, element := range elements {
		at := min(int(element)*size, len(bytes)-size)
		sum += bytes[at] + bytes[at+size-1]
	}
	return sum
}

// TouchStarts is Touch for the first bytes of some slices.
//
//go:noinline
func TouchStarts(slices [][]byte, elements []uint32) (sum byte) {
	const cached = 8 << 10
	for i := 0; i < len(elements) && len(slices) > cached; i++ {
		if slice := slices[min(int(elements[i]), len(slices)-1)]; len(slice) > 0 {
			sum += slice[0]
		}
	}
	return sum
}
