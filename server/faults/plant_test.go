package faults

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// rigs are edits to the server's source, which only the rigged binary is built with.
// Each plant does nothing unless the variable PLANT names it.
var rigs = []struct{ file, old, rigged string }{
	{"store/badgerstore/journal/journal.go", "syncData(j.current.file)", `func() error { if planted("no sync") { return nil }; return syncData(j.current.file) }()`},
	{"store/badgerstore/index.go", "WithSyncWrites(true)", `WithSyncWrites(!planted("a checkpoint ahead of Badger's sync"))`},
	{"store/badgerstore/apply.go", "s.writeOverlay(&w,", `if planted("a checkpoint ahead of its rows") { w.finish(o.end) }; s.writeOverlay(&w,`},
	{"store/badgerstore/read.go", "return r, true, op.dependOn(b)", `if planted("no wait for another's sync") { return r, true, nil }; return r, true, op.dependOn(b)`},
	// Rows in lanes are spared, because the server repairs a lane entry that has no row, and this plant is about forgotten claims.
	{"store/badgerstore/read.go", "// Badger takes", `if r, _ := decodeRow(value); planted("forgetful index") && r.slot.lane == event.NoLane { value = nil }
		// Badger takes`},
	{"event/claim.go", "r.Owner != token {", `r.Owner != token && !(planted("no token check") && r.State == Processing) {`},
	{"event/order.go", "r.State == Processing ||", `r.State == Processing && !planted("a key that does not wait for its handler") ||`},
	{"api/call.go", "return c.answer.Wait(", `wait := c.answer.Wait; if planted("an answer before its commit") { wait = c.answer.Early }; return wait(`},
	// This is no fault. It makes a directory the same however slow the machine is.
	{"store/badgerstore/open.go", "range workers {", `range workers { if planted("no background work") { break }`},
	// Package commit gives no way to answer early, so the plant above needs one.
	{"commit/pending.go", "// All returns", `func (p Pending[T]) Early(ctx context.Context) (T, error) {
		if _, isSlow := p.commit.(*deferred); isSlow || p.commit == nil { return p.Wait(ctx) }
		go p.commit.Wait(context.Background())
		return p.result()
	}
	// All returns`},
}

// rigging joins each rigged package.
const rigging = `package %s
import "os"
func planted(name string) bool { return os.Getenv("PLANT") == name }`

var rigged = sync.OnceValue(func() string {
	replace := map[string]string{}
	overlay := func(path, source string) {
		replace[path] = filepath.Join(scratch, rand.Text()+".go")
		write(replace[path], []byte(source))
	}
	for _, rig := range rigs {
		path := must(filepath.Abs("../internal/" + rig.file))
		source := string(must(os.ReadFile(cmp.Or(replace[path], path)))) // An earlier rig may have edited it.
		if !strings.Contains(source, rig.old) {
			panic(fmt.Sprintf("%s no longer has %q: rig it another way", rig.file, rig.old))
		}
		overlay(path, strings.ReplaceAll(source, rig.old, rig.rigged))
		overlay(filepath.Join(filepath.Dir(path), "rigging.go"), fmt.Sprintf(rigging, filepath.Base(filepath.Dir(path))))
	}
	file := filepath.Join(scratch, "overlay.json")
	write(file, must(json.Marshal(map[string]any{"Replace": replace})))
	return build("rigged", "-overlay", file, "./clocked")
})

func (n *node) plant(fault string) *node {
	// A rig that no longer fits fails only the tests that need it.
	require.NotPanics(n.t, func() { n.command = []string{rigged()} })
	n.env = append(n.env, "PLANT="+fault)
	return n
}

func TestHistoriesCatchPlantedFaults(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"no token check", "forgetful index"} {
		t.Run(fault, func(t *testing.T) {
			x, n := newTrial(t), newNode(t).plant(fault).start()
			restart := func() { n.stop(); n.start() } // which moves the rows to Badger
			require.ErrorContains(t, x.run(3, []func(){restart, func() {}}, n), "is Illegal")
		})
	}
}
