package number

import (
	"bytes"
	"math/big"
	"strconv"
)

// maxPadding is the most zeros that a key's text is given before it takes an exponent instead.
const maxPadding = 40

// CutKey appends the text of the key that starts key, and returns the key's length. Every byte is first
// XORed with flip. A key that is cut short reads as if zeros followed.
func CutKey(dst []byte, key string, flip byte) (text []byte, length int) {
	if key == "" {
		return dst, 0
	}
	lead := key[0] ^ flip
	if lead < leadZero {
		dst, lead, flip = append(dst, '-'), ^lead, ^flip
	}
	switch {
	case lead == leadZero:
		return append(dst, '0'), 1
	case lead == leadInfinite:
		return append(dst, "inf"...), 1
	case lead >= leadNaN:
		return append(dst, "NaN"...), 1
	case lead == leadTiny || lead == leadHuge:
		return cutFarKey(dst, key, flip)
	}
	start, exponent := len(dst), int(lead)-exponentBias
	dst, length = cutPairs(dst, key[1:], flip)
	return placeExponent(dst, start, exponent), 1 + length
}

// cutPairs appends at least one digit, and no trailing zero after it.
func cutPairs(dst []byte, key string, flip byte) (digits []byte, length int) {
	start := len(dst)
	for more := true; more && length < len(key); length++ {
		b := key[length] ^ flip
		dst, more = append(dst, '0'+b/20%10, '0'+b/2%10), b&1 == 1
	}
	if length == 0 {
		return append(dst, '1'), 0
	}
	return dst[:start+max(1, len(bytes.TrimRight(dst[start:], "0")))], length
}

// placeExponent turns the digits in dst[start:] into 0.DIGITS times 10 to the power of exponent.
func placeExponent(dst []byte, start, exponent int) []byte {
	digits := len(dst) - start
	if exponent < -maxPadding || exponent > digits+maxPadding {
		return strconv.AppendInt(append(placePoint(dst, start, digits-1), 'e'), int64(exponent-1), 10)
	}
	return placePoint(dst, start, digits-exponent)
}

// cutFarKey decodes a key whose exponent follows its lead.
func cutFarKey(dst []byte, key string, flip byte) (text []byte, length int) {
	exponent, length := new(big.Int), 1
	if len(key) > 1 {
		exponent, length = cutExponent(key[1:], flip)
		length++
	}
	start := len(dst)
	dst, pairs := cutPairs(dst, key[length:], flip)
	if exponent.BitLen() < 31 {
		return placeExponent(dst, start, int(exponent.Int64())), length + pairs
	}
	dst = append(placePoint(dst, start, len(dst)-start-1), 'e')
	return exponent.Sub(exponent, big.NewInt(1)).Append(dst, 10), length + pairs
}

// cutExponent decodes the key of a whole number of at most maxExponentDigits digits, or one more.
func cutExponent(key string, flip byte) (exponent *big.Int, length int) {
	const longest = maxExponentDigits/2 + 8 // which also bounds the recursion on damaged bytes
	text, length := CutKey(nil, key[:min(len(key), longest)], flip)
	n, _ := Parse(string(text))
	exponent, _, err := n.exact()
	if err != nil || n.Class != Finite {
		return new(big.Int), length
	}
	return exponent, length
}
