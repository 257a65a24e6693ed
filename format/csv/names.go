package csv

import (
	"fmt"
	"strconv"
	"strings"
)

// fold returns what is left of a name without its case, outer spaces and outer quotes.
func fold(name string) string {
	name = strings.TrimSpace(name)
	if len(name) > 2 && name[0] == '"' && name[len(name)-1] == '"' {
		name = name[1 : len(name)-1] // in TSV, or after a space
	}
	return strings.ToLower(name)
}

func asSpelled(name string) string { return name }

// findName returns the index of the one name that matches, or -1 if none does.
func findName(names []string, name string) (int, error) {
	for _, form := range []func(string) string{asSpelled, fold} {
		found, want := -1, form(name)
		for i, candidate := range names {
			if form(candidate) != want {
				continue
			} else if found >= 0 {
				return 0, fmt.Errorf("%q could be column %d (%q) or column %d (%q)", name, found+1, names[found], i+1, candidate)
			}
			found = i
		}
		if found >= 0 {
			return found, nil
		}
	}
	return -1, nil
}

// matchNames returns, for each wanted name, its index among the given ones, or -1.
// Repeated names pair up in order.
func matchNames(wanted, given []string) []int {
	order, taken := make([]int, len(wanted)), make([]bool, len(given))
	for i := range order {
		order[i] = -1
	}
	for _, form := range []func(string) string{asSpelled, fold} {
		free := map[string][]int{}
		for i, name := range given {
			if !taken[i] {
				free[form(name)] = append(free[form(name)], i)
			}
		}
		for i, name := range wanted {
			if places := free[form(name)]; order[i] < 0 && len(places) > 0 {
				order[i], taken[places[0]], free[form(name)] = places[0], true, places[1:]
			}
		}
	}
	return order
}

func listNames(names []string) string {
	const most = 50
	var list []string
	for _, name := range names[:min(len(names), most)] {
		list = append(list, excerpt(name))
	}
	if len(names) > most {
		list = append(list, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(list, ", ")
}

func positions(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = strconv.Itoa(i + 1)
	}
	return names
}
