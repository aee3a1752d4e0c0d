package faults

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// rigs are edits to the server's source, which only the rigged binary is built with.
// Each plant does nothing unless the variable PLANT names it.
var rigs = []struct{ file, old, rigged string }{
	{"store/badgerstore/store.go", "WithSyncWrites(true)", `WithSyncWrites(!planted("no sync"))`},
	{"turn/turn.go", "t.Hold(c)", `if planted("no hold") { go c.Wait(ctx) } else { t.Hold(c) }`},
	{"store/badgerstore/locks.go", "if freed == nil {\n\t\t\treturn nil", `if freed == nil || planted("no wait for another's sync") { return nil`},
	{"store/badgerstore/recent.go", "return r.find(h)", `s, ok = r.find(h); return s, ok && !planted("no wait for another's sync")`},
	{"store/badgerstore/filter.go", "b.add(writes[i].hash)", `if !planted("forgetful filter") || writes[i].hash[15]%4 != 0 || writes[i].to.lane != 0 { b.add(writes[i].hash) }`},
	{"event/claim.go", "r.Owner != token {", `r.Owner != token && !(planted("no token check") && r.State == Processing) {`},
	{"store/badgerstore/update.go", "time.Now()", "time.Now().Add(skew())"},
	{"store/badgerstore/lanes.go", "time.Now()", "time.Now().Add(skew())"},
	{"service/verify.go", "time.Now()", "time.Now().Add(skew())"},
}

// rigging joins each rigged package. Its clock is off by what the file CLOCK says.
const rigging = `package %s
import ("os"; "time")
func planted(name string) bool { return os.Getenv("PLANT") == name }
func skew() time.Duration {
	text, _ := os.ReadFile(os.Getenv("CLOCK"))
	offset, _ := time.ParseDuration(string(text))
	return offset
}`

var rigged = sync.OnceValue(func() string {
	replace := map[string]string{}
	overlay := func(path, source string) {
		replace[path] = filepath.Join(scratch, rand.Text()+".go")
		write(replace[path], []byte(source))
	}
	for _, rig := range rigs {
		path := must(filepath.Abs("../internal/" + rig.file))
		source := string(must(os.ReadFile(path)))
		if !strings.Contains(source, rig.old) {
			panic(fmt.Sprintf("%s no longer has %q: rig it another way", rig.file, rig.old))
		}
		overlay(path, strings.ReplaceAll(source, rig.old, rig.rigged))
		overlay(filepath.Join(filepath.Dir(path), "rigging.go"), fmt.Sprintf(rigging, filepath.Base(filepath.Dir(path))))
	}
	file := filepath.Join(scratch, "overlay.json")
	write(file, must(json.Marshal(map[string]any{"Replace": replace})))
	return build("rigged", "-overlay", file)
})

func (n *node) plant(fault string) *node {
	n.command, n.env = []string{rigged()}, []string{"PLANT=" + fault}
	return n
}

// ownClock returns a way to set how far this server's clock is from the machine's.
func (n *node) ownClock() (set func(offset time.Duration)) {
	file := filepath.Join(n.t.TempDir(), "clock")
	n.command, n.env = []string{rigged()}, []string{"CLOCK=" + file}
	return func(offset time.Duration) {
		write(file+".next", []byte(offset.String()))
		require.NoError(n.t, os.Rename(file+".next", file))
	}
}

func TestHistoriesCatchPlantedFaults(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"no token check", "forgetful filter"} {
		t.Run(fault, func(t *testing.T) {
			x, n := newTrial(t), newNode(t).plant(fault).start()
			require.ErrorContains(t, x.run(6, []func(){func() {}}, n), "is Illegal")
		})
	}
}
