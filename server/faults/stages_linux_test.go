package faults

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/testenv"
)

// The store's own work is over too quickly for a kill at a random time to meet it. So strace
// prints the server's system calls on files and pauses after each, and a test crashes it at one of them.
const (
	fileCalls = "pread64,pwrite64,fsync,fdatasync,msync,unlinkat,renameat,ftruncate,fallocate"
	callPause = 10 * time.Millisecond
)

var fileCall = regexp.MustCompile(`\b(` + strings.ReplaceAll(fileCalls, ",", "|") + `)\(`)

// stage is a part of that work. It begins and ends where these match the server's log and system calls.
type stage struct{ begins, ends *regexp.Regexp }

func newStage(begins, ends string) stage {
	return stage{regexp.MustCompile(begins), regexp.MustCompile(ends)}
}

var (
	replaying = newStage(`\.seg>`, `"listening"`)
	applying  = newStage(`"listening"(?s:.*?)msync`, `unlinkat.*\.seg|pread64.*\.seg`)
	deleting  = newStage(`"listening"(?s:.*?)unlinkat.*\.seg`, `pread64|msync`)
	copying   = newStage(`"listening"(?s:.*?)pread64.*\.seg`, `msync`)
	migrating = newStage(`"migrating the data(?s:.*?)fsync`, `"listening"`)
)

// progress returns how many calls the stage has made.
func (s stage) progress(output string) (calls int, ended bool) {
	begin := s.begins.FindStringIndex(output)
	if begin == nil {
		return 0, false
	}
	output = output[begin[1]:]
	if end := s.ends.FindStringIndex(output); end != nil {
		output, ended = output[:end[0]], true
	}
	return 1 + len(fileCall.FindAllStringIndex(output, -1)), ended
}

// scene is a data directory that gives a server work to do.
type scene struct {
	data string
	// clock is how far ahead the server's clock is set once it listens.
	clock time.Duration
	// audit starts a server, and returns an error if it has lost anything.
	audit func(*node) error
}

// crashedScene is what a kill left of a journal of several segments. The first are no longer needed, and
// the others hold a few live payloads. Its clock makes erasing the deleted ones overdue, which saves waiting.
func crashedScene(t *testing.T) scene {
	n := newNode(t).plant("no background work").start()
	c, l := n.client(), &ledger{}
	var unwanted []string
	for i := range 120 {
		e := entry{id: fmt.Sprint("large_", i), kind: enqueued, size: 64 << 10}
		must(c.Enqueue(t.Context(), &pb.EnqueueRequest{Webhook: delivery(e.id, e.size)}))
		if i < 30 || i%20 != 0 {
			e.kind, unwanted = discarded, append(unwanted, e.id)
		}
		claim := entry{id: fmt.Sprint("claim_", i)}
		must(c.ClaimEvent(t.Context(), &pb.ClaimEventRequest{Namespace: endpoint, EventId: claim.id}))
		l.entries = append(l.entries, e, claim)
	}
	must(c.DiscardEvents(t.Context(), &pb.DiscardEventsRequest{Namespace: endpoint, EventIds: unwanted}))
	n.crash()
	return scene{n.data, 19 * time.Hour, func(n *node) error {
		if !n.tryStart() {
			return fmt.Errorf("the server did not start: %s", n.said())
		}
		if err := l.audit(n); err != nil {
			return err
		}
		if queued := n.status(endpoint).GetQueued(); int(queued) != 120-len(unwanted) {
			return fmt.Errorf("a change of the counts is lost: %d are queued", queued)
		}
		return nil
	}}
}

func oldFormatScene(fixture string) scene {
	return scene{data: "testdata/stored/" + fixture + "/data", audit: func(n *node) error {
		n.ownClock()(time.Until(fixtureTime) + time.Minute)
		readFixture(n.start(), fixture)
		return nil
	}}
}

// interruption says how to crash a server that is working on a scene.
type interruption struct {
	scene
	stage
	// disk has its power cut. Without one, the server is only killed.
	disk  *disk
	plant string
}

// runUntil starts a server on a copy of the scene, and returns once the stage has made some number of calls, or has ended.
func (x interruption) runUntil(t *testing.T, calls int) (n *node, made int) {
	if n = newNode(t); x.disk != nil {
		n.data = x.disk.data()
		require.NoError(t, os.RemoveAll(n.data))
	}
	require.Zero(t, spawn(t, nil, "cp", "-R", "--sparse=always", x.data, n.data).wait())
	if x.disk != nil {
		root := must(os.Open(x.disk.dir))
		require.NoError(t, unix.Syncfs(int(root.Fd())))
		require.NoError(t, root.Close())
	}
	setClock := n.ownClock()
	if x.plant != "" {
		n.plant(x.plant)
	}
	n.command = slices.Concat([]string{
		testenv.Need(t, "strace", "apt-get install strace"), "-D", "-f", "-qq", "--seccomp-bpf", "-y", "-s", "0", "-e", "signal=none",
		"-e", "trace=" + fileCalls, "-e", fmt.Sprint("inject=", fileCalls, ":delay_exit=", callPause.Microseconds()),
	}, n.command)
	n.launch()
	clockIsSet := false
	await(t, "the stage is reached", func() bool {
		output := n.said()
		require.True(t, n.running(), output)
		if !clockIsSet && strings.Contains(output, `"listening"`) {
			setClock(x.clock)
			clockIsSet = true
		}
		var ended bool
		made, ended = x.progress(output)
		return made >= calls || ended
	})
	return n, made
}

// crashAt crashes a server at one of the stage's calls, and returns an error if that loses anything.
func (x interruption) crashAt(t *testing.T, call int) error {
	n, _ := x.runUntil(t, call)
	if n.crash(); x.disk != nil {
		x.disk.commitMetadata()
		x.disk.cutPower()
		x.disk.reboot()
	}
	n.command, n.env = []string{released()}, nil
	if err := x.audit(n); err != nil {
		n.kill()
		return err
	}
	n.crash()
	succeed(t, "check", "--data", n.data)
	return os.RemoveAll(n.data)
}

func TestCrashesDuringTheStoresOwnWork(t *testing.T) {
	t.Parallel()
	crashed := crashedScene(t)
	for name, x := range map[string]interruption{
		"replay":                  {scene: crashed, stage: replaying},
		"applying to Badger":      {scene: crashed, stage: applying},
		"segment deletion":        {scene: crashed, stage: deleting},
		"copying forward":         {scene: crashed, stage: copying},
		"migration from format 1": {scene: oldFormatScene("1"), stage: migrating},
		"migration from format 2": {scene: oldFormatScene("2"), stage: migrating},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n, calls := x.runUntil(t, 1<<30)
			n.crash()
			r := dice(t)
			for _, crash := range []string{"kills", "power cuts"} {
				t.Run(crash, func(t *testing.T) {
					if crash == "power cuts" {
						x.disk = newDisk(t, 1024)
					}
					chosen := r.Perm(calls)[:min(calls, size(1, 10))]
					for _, call := range chosen {
						require.NoError(t, x.crashAt(t, call+1), "at call %d of %d", call+1, calls)
					}
					report(t, "at %d of its %d system calls; nothing was lost", len(chosen), calls)
				})
			}
		})
	}
}

func TestCrashesCatchPlantedCheckpoints(t *testing.T) {
	t.Parallel()
	crashed := crashedScene(t)
	// A crash can miss the fault. It comes a few calls late on a busy machine, and a stage's first call can be
	// too early, because Badger syncs its value log before it writes a transaction. So the tries vary the call.
	requireCaught := func(t *testing.T, x interruption) {
		var err error
		for try := 0; try < 12 && err == nil; try++ {
			err = x.crashAt(t, 1+try%4)
		}
		requireLoss(t, err)
	}
	t.Run("ahead of its rows", func(t *testing.T) {
		t.Parallel()
		requireCaught(t, interruption{crashed, applying, nil, "a checkpoint ahead of its rows"})
	})
	t.Run("ahead of Badger's sync", func(t *testing.T) {
		t.Parallel()
		requireCaught(t, interruption{crashed, deleting, newDisk(t, 1024), "a checkpoint ahead of Badger's sync"})
	})
}
