package ranges

// An itemHeap has its lowest weight first. Unlike container/heap, it does not allocate for each item.
type itemHeap[T any] []Item[T]

func (h *itemHeap[T]) push(item Item[T]) {
	*h = append(*h, item)
	items, i := *h, len(*h)-1
	for i > 0 && item.Weight < items[(i-1)/2].Weight {
		items[i] = items[(i-1)/2]
		i = (i - 1) / 2
	}
	items[i] = item
}

func (h *itemHeap[T]) pop() Item[T] {
	items, last := *h, len(*h)-1
	top := items[0]
	items[0] = items[last]
	items[last] = Item[T]{} // lets the collector have its value
	if *h = items[:last]; last > 0 {
		h.sinkTop()
	}
	return top
}

// sinkTop restores the order after the first item has changed.
func (h itemHeap[T]) sinkTop() {
	item, i := h[0], 0
	for child := 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].Weight < h[child].Weight {
			child++
		}
		if item.Weight <= h[child].Weight {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = item
}
