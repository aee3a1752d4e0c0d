package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hookseal/hookseal/server/internal/limit"
)

// table aligns columns on standard output, once it is flushed.
type table struct{ *tabwriter.Writer }

func newTable() table { return table{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)} }

// row prints one line. Give "-" for an empty last cell, or the column before it loses its alignment.
func (t table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = printable(fmt.Sprint(cell))
	}
	fmt.Fprintln(t, strings.TrimRight(strings.Join(texts, "\t"), "\t"))
}

// pageSizeFor asks for one item more than will be listed, to learn whether more follow.
func pageSizeFor(most uint) uint32 { return uint32(min(cmp.Or(most, limit.Page)+1, limit.Page)) }

// printUpTo prints the first items, or all of them if most is 0, and says if more follow. It flushes
// the table now and then, so that a long search shows what it finds and holds little in memory.
func printUpTo[T any](items iter.Seq2[T, error], most uint, t table, show func(i uint, item T) error) (listed uint, err error) {
	defer func() { err = errors.Join(err, t.Flush()) }()
	flushed := time.Now()
	for item, err := range items {
		if err != nil {
			return listed, err
		}
		if most > 0 && listed == most {
			err = t.Flush()
			fmt.Fprintln(os.Stderr, "There are more: --limit 0 lists them all.")
			return listed, err
		}
		if err = show(listed, item); err == nil && time.Since(flushed) > time.Second {
			flushed, err = time.Now(), t.Flush()
		}
		if listed++; err != nil {
			return listed, err
		}
	}
	return listed, nil
}
