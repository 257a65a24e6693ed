package view

import "testing"

func TestViewsShareMemory(t *testing.T) {
	b := []byte("abcdef")
	back := Bytes(String(b[1:4]))
	if string(back) != "bcd" || &back[0] != &b[1] || cap(back) != 3 {
		t.Errorf("got %q with capacity %d, or a copy", back, cap(back))
	}
}

func TestSliceHoldsWholeElements(t *testing.T) {
	b := make([]byte, 32)
	pairs := Slice[[2]uint32](b[:23])
	if len(pairs) != 2 || cap(pairs) != 2 {
		t.Fatalf("length %d, capacity %d", len(pairs), cap(pairs))
	}
	pairs[1][0] = 0x07070707
	if got := string(b[7:13]); got != "\x00\x07\x07\x07\x07\x00" {
		t.Errorf("a write showed as %q", got)
	}
}

func TestEmptyViews(t *testing.T) {
	if String(nil) != "" || len(Bytes("")) != 0 || len(Slice[uint64](nil)) != 0 {
		t.Error("a view of nothing is not empty")
	}
}

func TestSizeOfCountsPadding(t *testing.T) {
	type padded struct {
		A int32
		B int8
	}
	if got := SizeOf[padded](); got != 8 {
		t.Errorf("got %d", got)
	}
}
