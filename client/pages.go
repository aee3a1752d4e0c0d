package client

import (
	"context"
	"iter"
)

// pages yields the reply to each call of a paged RPC. An error ends the sequence.
func pages[T any, Req message[T], Res interface{ GetNextPageToken() string }](
	ctx context.Context, first Req, call func(context.Context, Req) (Res, error), setToken func(Req, string),
) iter.Seq2[Res, error] {
	return func(yield func(Res, error) bool) {
		for req := copyOf(first); ; {
			res, err := call(ctx, req)
			if !yield(res, err) || err != nil || res.GetNextPageToken() == "" {
				return
			}
			setToken(req, res.GetNextPageToken())
		}
	}
}

// items yields the items of each page.
func items[Page, Item any](pages iter.Seq2[Page, error], of func(Page) []*Item) iter.Seq2[*Item, error] {
	return func(yield func(*Item, error) bool) {
		for page, err := range pages {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range of(page) {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}
