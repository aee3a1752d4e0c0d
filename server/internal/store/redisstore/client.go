package redisstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/store/remote"
)

// topologyEvery bounds how long a failover that nobody announced goes unnoticed.
const topologyEvery = 2 * time.Second

var errFull = fault.New(fault.DiskFull, "Redis has reached its maxmemory: raise it, or drain the inbox")

func (s *settings) newClient() (valkey.Client, error) {
	o := s.options
	o.DisableCache = true
	// The client retries only reads. Let it do so once, when an idle connection turns out to be closed.
	o.RetryDelay = func(attempts int, _ valkey.Completed, err error) time.Duration {
		if attempts == 1 && isHangUp(err) {
			return 0
		}
		return -1
	}
	o.ForceSingleClient = s.mode == standalone
	o.PipelineMultiplex = -1
	o.ReadBufferEachConn, o.WriteBufferEachConn = 64<<10, 64<<10
	o.Dialer.Timeout = s.timeout
	o.ConnWriteTimeout = s.timeLimit(limit.Message)
	o.Sentinel.Dialer, o.Sentinel.TLSConfig = o.Dialer, o.TLSConfig
	o.Sentinel.TopologyRefreshInterval = topologyEvery
	o.ClusterOption.ShardsRefreshInterval = topologyEvery
	client, err := valkey.NewClient(o)
	if err != nil && client != nil {
		client.Close()
	}
	return client, err
}

// timeLimit is how long Redis has to answer a call that moves this many bytes.
func (s *settings) timeLimit(bytes int) time.Duration {
	return s.timeout + remote.TransferTime(bytes)
}

// command builds a command that names no key.
func (s *Store) command(name string, args ...string) valkey.Completed {
	return s.client.B().Arbitrary(name).Args(args...).Build()
}

// onOneConnection sends calls to the master of the first one's key. The shared
// client would follow a redirection with that call alone, and leave WAIT behind.
//
// If Redis closes the connection, it sends the calls again and reports that they
// may have run twice.
func (s *Store) onOneConnection(ctx context.Context, calls ...valkey.Completed) (replies []valkey.ValkeyResult, resent bool) {
	for i := range calls {
		calls[i] = calls[i].Pin() // The client would otherwise recycle it.
	}
	// Each partition may have left an idle connection that has since been closed.
	for tries := len(s.partitions) + 1; ; tries, resent = tries-1, true {
		conn, release := s.client.Dedicate()
		replies = conn.DoMulti(ctx, calls...)
		if err := replies[0].Error(); err != nil && !hasCode(err, "OOM") && !hasCode(err, "NOSCRIPT") {
			conn.Close() // Its server may have been demoted, and the address may lead to the new master.
		}
		release()
		if tries == 0 || !isHangUp(replies[len(replies)-1].Error()) {
			return replies, resent
		}
	}
}

// hasCode reports whether err is a reply from Redis that starts with code.
func hasCode(err error, code string) bool {
	reply, ok := errors.AsType[*valkey.ValkeyError](err)
	return ok && strings.HasPrefix(reply.Error(), code)
}

// isHangUp reports whether err is the end of a connection that had been working.
func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// plain returns an error that has only text, fit for a log. It hides the store's own
// time limit, which callers would take for their deadline, and the arguments that
// Redis quotes for a command that it does not know, which may be a password.
func plain(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("no answer in time")
	}
	message, _, _ := strings.Cut(err.Error(), ", with args")
	return errors.New(message)
}

// explain returns a plain error that also says what to do, where Redis's message does not.
func (s *settings) explain(err error) error { return fmt.Errorf("%w%s", plain(err), s.remedy(err)) }

func (s *settings) remedy(err error) string {
	switch {
	case hasCode(err, "NOPERM"):
		return "; " + s.aclRemedy()
	case hasCode(err, "NOAUTH") && s.mode == sentinel, hasCode(err, "WRONGPASS") && s.mode == sentinel:
		return "; the URL's USER:PASSWORD@ is for the master, and its sentinel_user and sentinel_password for the Sentinels"
	case hasCode(err, "NOAUTH"):
		return "; put USER:PASSWORD@ before the host in the URL"
	case isHangUp(err) && s.options.TLSConfig == nil:
		return "; if it expects TLS, start the URL with rediss://"
	case isHangUp(err):
		return "; if it expects a client certificate, add tls_cert and tls_key to the URL"
	}
	return ""
}

func (s *settings) aclRemedy() string {
	return fmt.Sprintf("give the user the ACL in docs/redis.md, on ~%s:* and &%[1]s:*", s.prefix)
}

// The shape of each reply is known, so these functions read a part of one without
// returning an error. They read nil as the zero value.

func integer(m valkey.ValkeyMessage) int64 {
	n, _ := m.AsInt64()
	return n
}

func text(m valkey.ValkeyMessage) string {
	s, _ := m.ToString()
	return s
}

func list(m valkey.ValkeyMessage) []valkey.ValkeyMessage {
	l, _ := m.ToArray()
	return l
}
