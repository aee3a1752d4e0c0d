package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// A process is a server on loopback.
type process struct {
	lab     *lab
	address string
	args    []string
	// user is who it runs as, if not the current user.
	user       *syscall.Credential
	killSignal syscall.Signal
	cmd        *exec.Cmd
	log        string
	ended      chan struct{}
}

// handedOut holds the addresses that freeAddress has returned. The system may offer one again before its server has bound it.
var handedOut sync.Map

func freeAddress() string {
	for {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		check(listener.Close())
		address := listener.Addr().String()
		if _, again := handedOut.LoadOrStore(address, true); !again {
			return address
		}
	}
}

func (l *lab) serve(address string, args ...string) *process {
	p := &process{lab: l, address: address, args: args, killSignal: syscall.SIGKILL}
	p.start()
	return p
}

// stopAfterRow is for a server that no other row shares.
func (p *process) stopAfterRow() {
	p.lab.closeAfterRow(func() error { p.kill(); return nil })
}

// start returns once the server takes connections.
func (p *process) start() {
	output := must(os.CreateTemp(p.lab.folder, "log"))
	defer output.Close()
	cmd, ended := exec.CommandContext(p.lab.ctx, p.args[0], p.args[1:]...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.user}
	cmd.Cancel = func() error { return cmd.Process.Signal(p.killSignal) }
	check(cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	p.cmd, p.ended, p.log = cmd, ended, output.Name()
	p.lab.servers = append(p.lab.servers, p)
	p.lab.side.use(p)
	p.awaitPort(p.address)
}

// awaitPort returns once the server takes connections at an address.
func (p *process) awaitPort(address string) {
	p.lab.await(func() error {
		select {
		case <-p.ended:
			check(fmt.Errorf("%s ended: %s", p.args[0], must(os.ReadFile(p.log))))
		default:
		}
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// kill ends the server at once, with no orderly shutdown.
func (p *process) kill() {
	_ = p.cmd.Process.Signal(p.killSignal)
	<-p.ended
}

// memory is what the process holds that is not page cache, in MiB.
func (p *process) memory() float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)))
	total := 0.0
	for _, m := range regexp.MustCompile(`(?:RssAnon|RssShmem|VmSwap):\s*(\d+) kB`).FindAllSubmatch(status, -1) {
		total += must(strconv.ParseFloat(string(m[1]), 64))
	}
	return total / kib
}

// A store is a Hookseal or a Redis.
type store interface {
	running(*lab) *process
	// claim is a receiver.
	claim(*lab) func(delivery)
	// recall asks, on a new connection, for the first claim that the store took.
	recall(*lab)
}

// memory reads a store's memory after each round of a load.
func memory(s store, load contender) contender {
	return func(l *lab) func() float64 {
		round := load(l)
		return func() float64 {
			round()
			return s.running(l).memory()
		}
	}
}

// restart kills a store that has just taken claims, and times it from its start to its first answer.
func restart(s store) contender {
	return func(l *lab) func() float64 {
		p := s.running(l)
		return func() float64 {
			claim := s.claim(l)
			each(l.scaled(20_000), inFlight, func(int) { claim(bareIDs()) })
			p.kill()
			start := time.Now()
			p.start()
			s.recall(l)
			return milliseconds(time.Since(start))
		}
	}
}
