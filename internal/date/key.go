package date

import "encoding/binary"

// A key is 5 bytes: twice the biased seconds, plus 1 if 4 bytes of nanoseconds follow. That covers the
// years -2000 to 14000 and a little more. Beyond them a lead byte precedes 8 bytes of seconds and 4 of
// nanoseconds. Manifests store these bytes, so they never change.
const (
	leadEarly = 0x02
	leadLate  = 0xFD

	secondsBias = 1 << 37
	minSeconds  = (leadEarly+1)<<31 - secondsBias
	maxSeconds  = leadLate<<31 - secondsBias - 1
)

// AppendKey appends bytes that compare as instants do. No key is a prefix of another, and the first
// byte lies in 0x02 to 0xFD, inverted or not.
func (at Instant) AppendKey(dst []byte) []byte {
	switch word := uint64(at.Seconds+secondsBias) << 1; {
	case at.Seconds < minSeconds:
		dst = binary.BigEndian.AppendUint64(append(dst, leadEarly), uint64(at.Seconds))
	case at.Seconds > maxSeconds:
		dst = binary.BigEndian.AppendUint64(append(dst, leadLate), uint64(at.Seconds))
	case at.Nanos == 0:
		return binary.BigEndian.AppendUint64(dst, word<<24)[:len(dst)+5]
	default:
		dst = binary.BigEndian.AppendUint64(dst, (word|1)<<24)[:len(dst)+5]
	}
	return binary.BigEndian.AppendUint32(dst, uint32(at.Nanos))
}

// CutKey decodes the key that starts key, and returns its length. Every byte is first XORed with flip.
// A key that is cut short reads as if zeros followed.
func CutKey(key string, flip byte) (at Instant, length int) {
	var b [13]byte
	for i := range min(len(key), len(b)) {
		b[i] = key[i] ^ flip
	}
	if b[0] == leadEarly || b[0] == leadLate {
		at = Instant{int64(binary.BigEndian.Uint64(b[1:])), int32(binary.BigEndian.Uint32(b[9:]))}
		return at, min(len(key), len(b))
	}
	word := binary.BigEndian.Uint64(b[:]) >> 24
	at.Seconds, length = int64(word>>1)-secondsBias, 5
	if word&1 != 0 {
		at.Nanos, length = int32(binary.BigEndian.Uint32(b[5:])), 9
	}
	return at, min(len(key), length)
}
