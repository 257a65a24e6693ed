package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// A lineMaker appends line number n to dst.
type lineMaker func(dst []byte, n int) []byte

// vocabulary makes words that grow longer as they grow rarer, as in natural text.
func vocabulary(r *rand.Rand, n int) []string {
	const letters = "eeeeeeetttttaaaaoooiiinnnssshhrrddllcumwfgypbvkjxqz"
	words := make([]string, n)
	for i := range words {
		length := 2 + r.IntN(3)
		for rank := i; rank > 30; rank /= 8 {
			length += r.IntN(3)
		}
		w := make([]byte, length)
		for j := range w {
			w[j] = letters[r.IntN(len(letters))]
		}
		if r.IntN(12) == 0 {
			w[0] -= 'a' - 'A'
		}
		words[i] = string(w)
	}
	return words
}

func zipf(r *rand.Rand, s, v float64, n int) func() int {
	z := rand.NewZipf(r, s, v, uint64(n-1))
	return func() int { return int(z.Uint64()) }
}

func prose(r *rand.Rand, words []string) lineMaker {
	rank := zipf(r, 1.1, 2, len(words))
	gaps := []string{" ", " ", " ", " ", " ", " ", " ", " ", " ", ", ", ". ", " - "}
	return func(dst []byte, _ int) []byte {
		for range 4 + r.IntN(16) {
			dst = append(append(dst, words[rank()]...), gaps[r.IntN(len(gaps))]...)
		}
		return append(append(dst, words[rank()]...), '.')
	}
}

// randomRecords makes 100-byte lines that start with a uniform 10-byte key.
func randomRecords(r *rand.Rand) lineMaker {
	return func(dst []byte, n int) []byte {
		for range 10 {
			dst = append(dst, byte('!'+r.IntN(94)))
		}
		dst = fmt.Appendf(dst, "  %032X  ", n)
		for range 53 {
			dst = append(dst, byte('A'+r.IntN(16)))
		}
		return dst
	}
}

// urls makes lines with long shared prefixes and many duplicates.
func urls(r *rand.Rand, words []string) lineMaker {
	host, part := zipf(r, 1.3, 1, 5000), zipf(r, 1.05, 2, len(words))
	return func(dst []byte, _ int) []byte {
		dst = fmt.Appendf(dst, "https://www.%s.example/articles", words[100+host()])
		for range 1 + r.IntN(3) {
			dst = append(append(dst, '/'), words[part()]...)
		}
		return dst
	}
}

func userID(i int) string { return fmt.Sprintf("u%08x", uint32(i)*2654435761) }

func events(r *rand.Rand, words []string, users int) lineMaker {
	user, country, word := zipf(r, 1.01, 20, users), zipf(r, 1.5, 1, 200), zipf(r, 1.1, 2, len(words))
	url := urls(r, words)
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	return func(dst []byte, n int) []byte {
		ts := start.Add(time.Duration(r.IntN(365*86400)) * time.Second)
		c := country()
		dst = fmt.Appendf(dst, "%d,%s,%s,%c%c,%.2f,", n+1, ts.Format(time.DateTime), userID(user()),
			'A'+c*7%26, 'A'+c/26, r.ExpFloat64()*80-10)
		dst = append(url(dst, n), ',')
		switch r.IntN(50) {
		case 0:
			return fmt.Appendf(dst, "\"%s, \"\"%s\"\"\n%s\"", words[word()], words[word()], words[word()])
		case 1, 2, 3:
			return fmt.Appendf(dst, "\"%s, %s\"", words[word()], words[word()])
		default:
			return append(dst, words[word()]...)
		}
	}
}

func userRows(r *rand.Rand, words []string) lineMaker {
	plans := []string{"free", "free", "free", "team", "pro"}
	return func(dst []byte, n int) []byte {
		return fmt.Appendf(dst, "%s,%s,%s", userID(n), words[r.IntN(len(words))], plans[r.IntN(len(plans))])
	}
}
