package testenv

import (
	"net"
	"testing"
)

// FreePort returns a port on loopback that stays free for one server until the test ends, also while that server is down.
//
// It keeps a connection to the port open. The system gives such a port to nobody who asks for any
// free one, and yet lets a server that asks for this one listen on it.
func FreePort(t testing.TB) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal("cannot reserve a port: ", err)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()
	dialed, err := net.Dial("tcp", listener.Addr().String())
	check(err)
	t.Cleanup(func() { dialed.Close() })
	accepted, err := listener.Accept()
	check(err)
	t.Cleanup(func() { accepted.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// FreeAddress is FreePort with the host.
func FreeAddress(t testing.TB) string {
	t.Helper()
	return "127.0.0.1:" + FreePort(t)
}
