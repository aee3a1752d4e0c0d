package diagnose

import (
	"slices"
	"strings"

	"github.com/hookseal/hookseal/server/internal/scheme"
)

// maxPermuted is the number of parameters up to which every order is tried.
const maxPermuted = 4

const passRawURL = " Pass the URL as it arrived, before a framework or proxy rewrites it."

// signedQuery returns the URL up to its query, and the query's parameters if the provider signs them.
func (c *Case) signedQuery() (base string, parameters []string) {
	base, query, _ := strings.Cut(c.Scheme.URL(c.Request), "?")
	if query == "" || c.Result.Reason != scheme.SignatureMismatch || !c.Scheme.Provider().Facts().URLSigned {
		return base, nil
	}
	return base, strings.Split(query, "&")
}

// queryOrders tries the query's parameters in other orders.
func (q *diagnosis) queryOrders(yield func(trial) bool) {
	base, parameters := q.signedQuery()
	if len(parameters) < 2 || !q.budget.spendOnRewrite(len(q.Request.URL)) {
		return
	}
	orders := [][]string{slices.Sorted(slices.Values(parameters))}
	if len(parameters) <= maxPermuted {
		orders = permutations(parameters)
	}
	for _, order := range orders {
		if !slices.Equal(order, parameters) && !yield(trial{
			code:   "query_order",
			advice: "The sender signed the same query parameters in another order." + passRawURL,
			change: scheme.Change{URL: base + "?" + strings.Join(order, "&")},
		}) {
			return
		}
	}
}

// guessQueryOrder points at a query that is too long for every order to have been tried.
func (c *Case) guessQueryOrder() []Hint {
	if _, parameters := c.signedQuery(); len(parameters) <= maxPermuted {
		return nil
	}
	return []Hint{{Code: "query_order", Advice: "The query is signed, and something may have reordered its parameters. " +
		"There are too many to try every order." + passRawURL}}
}

func permutations(items []string) [][]string {
	if len(items) == 0 {
		return [][]string{nil}
	}
	var all [][]string
	for _, rest := range permutations(items[1:]) {
		for i := range len(rest) + 1 {
			all = append(all, slices.Concat(rest[:i], items[:1], rest[i:]))
		}
	}
	return all
}
