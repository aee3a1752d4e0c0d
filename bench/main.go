// Command bench measures Hookseal against what it replaces, and prints Markdown tables.
// It runs on Linux, from its own folder: see README.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime/pprof"
	"strings"
	"syscall"
	"time"
)

type options struct {
	rows     string
	rounds   int
	length   time.Duration
	scale    float64
	hookseal string
	dir      string
}

func main() {
	var o options
	flag.StringVar(&o.rows, "rows", "^compare/", "run the rows whose names match this `regexp`; the groups are compare/, scale/ and wide/")
	flag.IntVar(&o.rounds, "rounds", 9, "rounds for each side of a row, after a warm-up")
	flag.DurationVar(&o.length, "length", 500*time.Millisecond, "how long a round should take")
	flag.Float64Var(&o.scale, "scale", 1, "multiply what the stores hold by this `factor`")
	flag.StringVar(&o.hookseal, "hookseal", "../bin/hookseal", "the `binary` to measure")
	flag.StringVar(&o.dir, "dir", ".", "keep the servers' data under this `folder`")
	profile := flag.String("cpuprofile", "", "write this process's CPU profile to `file`, with the tags row and side")
	flag.Parse()
	log.SetFlags(0)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	err := try(func() {
		if *profile != "" {
			check(pprof.StartCPUProfile(must(os.Create(*profile))))
			defer pprof.StopCPUProfile()
		}
		describeMachine(os.Stdout, o)
		check(run(ctx, os.Stdout, o))
	})
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

// run prints each chosen row as it ends. A row that fails does not stop the rest.
func run(ctx context.Context, out io.Writer, o options) error {
	chosen, err := regexp.Compile(o.rows)
	if err != nil {
		return err
	}
	if o.rounds < 1 || o.length <= 0 || o.scale <= 0 {
		return errors.New("-rounds, -length and -scale must be above 0")
	}
	var failures []error
	matched := false
	for _, g := range groups {
		var rows []row
		for _, r := range g.rows {
			if r.name = g.name + "/" + r.name; chosen.MatchString(r.name) {
				rows = append(rows, r)
			}
		}
		if len(rows) > 0 {
			matched = true
			hastened := o
			hastened.length /= g.haste
			failures = append(failures, runTable(ctx, out, hastened, rows))
		}
	}
	if !matched {
		return fmt.Errorf("no row's name matches %q", o.rows)
	}
	return errors.Join(failures...)
}

func runTable(ctx context.Context, out io.Writer, o options, rows []row) error {
	l := newLab(ctx, o)
	defer l.close()
	fmt.Fprintf(out, "\nMedians of %d rounds of %v, with stores at %g× their stated size.\n%s", o.rounds, o.length, o.scale, tableHead)
	var failures []error
	for _, r := range rows {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := try(func() { fmt.Fprintln(out, r.line(r.measure(l))) }); err != nil {
			fmt.Fprintf(out, "| `%s` | failed | | | | | | |\n", r.name)
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		}
	}
	if len(l.versions) > 0 {
		fmt.Fprintf(out, "\nVersions: %s.\n", strings.Join(l.versions, "; "))
	}
	return errors.Join(failures...)
}

// A failure abandons a row. check and must raise it, and try catches it.
type failure struct{ err error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func try(f func()) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case failure:
			err = p.err
		default:
			panic(p)
		}
	}()
	f()
	return nil
}

// expect fails the row unless an answer is the right one.
func expect[T comparable](what string, got, want T) {
	if got != want {
		check(fmt.Errorf("%s is %v, want %v", what, got, want))
	}
}
