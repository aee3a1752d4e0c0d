package event

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/fault"
)

const (
	lease = time.Minute
	ttl   = 24 * time.Hour
)

var a, b, c = NewToken("a"), NewToken("b"), NewToken("c")

// life is one event under a clock that the test moves. Its record goes through
// the codec at every step, as it does in a store.
type life struct {
	*testing.T
	*Record
	now time.Time
}

func newLife(t *testing.T) *life { return &life{t, &Record{}, time.Unix(1_800_000_000, 0)} }

func (l *life) wait(d time.Duration) {
	var err error
	l.Record, err = decode(l.encode(), l.now)
	require.NoError(l, err)
	l.now = l.now.Add(d)
	l.age(l.now)
}

func (l *life) claim(token Token, lease time.Duration) Status {
	l.Helper()
	status, err := l.Claim(Claim{Token: token, Lease: lease, TTL: ttl}, l.now)
	require.NoError(l, err)
	l.wait(0)
	return status
}

func (l *life) release(rel Release) State {
	l.Helper()
	state, _, err := l.Release(rel, l.now)
	require.NoError(l, err)
	l.wait(0)
	return state
}

func (l *life) enqueue(token Token, retry Retry) (duplicate bool) {
	duplicate, err := l.Enqueue(Enqueue{Token: token, TTL: ttl, Retry: retry, Payload: []byte("p")}, l.now)
	require.NoError(l, err)
	l.wait(0)
	return duplicate
}

func (l *life) complete(token Token, result []byte) error {
	_, err := l.Complete(token, result, l.now)
	return err
}

func (l *life) lost(err error) {
	l.Helper()
	require.Equal(l, fault.LeaseLost, fault.ReasonOf(err))
}

func TestFinalClaim(t *testing.T) {
	l := newLife(t)
	require.Equal(t, Claimed, l.claim(a, 0))
	require.Equal(t, Duplicate, l.claim(b, lease))
	require.True(t, l.enqueue(b, DefaultRetry))
	l.lost(l.Extend(a, lease, l.now))
	l.wait(ttl - time.Microsecond)
	require.Equal(t, Claimed, l.claim(a, 0))
	require.Equal(t, Duplicate, l.claim(b, 0))
	l.wait(time.Microsecond)
	require.Equal(t, Claimed, l.claim(b, 0))
	require.EqualValues(t, 1, l.Attempt)

	require.Equal(t, Released, l.release(Release{Token: b}))
	require.Equal(t, Claimed, l.claim(c, 0))
}

func TestOnlyTheOwnerActs(t *testing.T) {
	l := newLife(t)
	require.Equal(t, fault.UnknownEvent, fault.ReasonOf(l.complete(a, nil)))
	l.claim(a, lease)
	require.Equal(t, InProgress, l.claim(b, lease))
	l.lost(l.Extend(b, lease, l.now))
	l.lost(l.complete(b, nil))
	_, _, err := l.Release(Release{Token: b}, l.now)
	l.lost(err)
	require.Equal(t, fault.EventActive, fault.ReasonOf(l.Forget()))
}

func TestCompletionRestartsTheTTL(t *testing.T) {
	l := newLife(t)
	l.claim(a, 2*ttl)
	l.wait(ttl + time.Hour)
	require.NoError(t, l.complete(a, []byte("first")))
	l.wait(ttl - time.Second)
	require.NoError(t, l.complete(a, []byte("second")))
	require.Equal(t, Duplicate, l.claim(a, lease))
	require.Equal(t, "first", string(l.Result))
	_, _, err := l.Release(Release{Token: a}, l.now)
	l.lost(err)
	l.wait(time.Second)
	require.Equal(t, Unknown, l.State)
}

func TestExpiredOwnerFinishesUnlessTakenOver(t *testing.T) {
	l := newLife(t)
	l.claim(a, lease)
	l.wait(lease)
	require.Equal(t, Released, l.State)
	require.NoError(t, l.Extend(a, lease, l.now))
	require.Empty(t, l.Failures)
	require.NoError(t, l.Extend(a, time.Second, l.now))
	l.wait(lease - time.Second)
	require.Equal(t, InProgress, l.claim(b, lease), "an extension never shortens")

	l.wait(time.Second)
	require.Equal(t, Claimed, l.claim(b, lease))
	require.EqualValues(t, 2, l.Attempt)
	l.lost(l.complete(a, nil))
	l.wait(2 * lease)
	require.NoError(t, l.complete(b, nil))
}

func TestReleasedTokenNeverClaimsAgain(t *testing.T) {
	l := newLife(t)
	for _, token := range []Token{a, b} {
		l.claim(token, lease)
		l.release(Release{Token: token})
	}
	_, err := l.Claim(Claim{Token: a, Lease: lease, TTL: ttl}, l.now)
	l.lost(err)
	l.lost(l.complete(b, nil))

	l.claim(c, lease)
	require.Equal(t, Released, l.release(Release{Token: a}), "a repeat gets its first answer")
	require.Equal(t, Processing, l.State)
}

func TestBackoffDoublesToItsCapThenDies(t *testing.T) {
	l := newLife(t)
	require.False(t, l.enqueue(a, Retry{Attempts: 6, Base: 5 * time.Second, Max: time.Minute}))
	for i, full := range []time.Duration{5 * time.Second, 10 * time.Second, 20 * time.Second, 40 * time.Second, time.Minute} {
		token := NewToken(strconv.Itoa(i))
		require.True(t, l.Pull(token, lease, l.now))
		if i%2 == 0 {
			l.release(Release{Token: token})
		} else {
			l.wait(lease)
		}
		require.WithinRange(t, l.Due, l.now.Add(full*3/4), l.now.Add(full))
		require.False(t, l.Pull(b, lease, l.now))
		l.wait(full)
	}
	require.True(t, l.Pull(c, lease, l.now))
	l.wait(100 * ttl)
	require.Equal(t, Dead, l.State)
	require.Len(t, l.Failures, 6)
	require.True(t, l.enqueue(b, DefaultRetry))

	require.True(t, l.Redrive(l.now))
	l.lost(l.complete(c, nil))
	require.True(t, l.Pull(b, lease, l.now))
	require.EqualValues(t, 1, l.Attempt)
}

func TestInboxTakesOverFromAFailedClaim(t *testing.T) {
	l := newLife(t)
	l.claim(a, lease)
	require.False(t, l.enqueue(b, Retry{Attempts: 1, Base: time.Hour, Max: time.Hour}))
	require.Equal(t, Claimed, l.claim(a, lease))
	require.Equal(t, Duplicate, l.claim(c, lease))
	require.False(t, l.Pull(c, lease, l.now))
	l.wait(lease)
	require.True(t, l.Pull(c, lease, l.now), "at once, and with all of its attempts")
}

func TestHandingBackCostsNoAttempt(t *testing.T) {
	l := newLife(t)
	l.enqueue(a, Retry{Attempts: 1, Base: time.Hour, Max: time.Hour})
	l.Pull(b, lease, l.now)
	require.Equal(t, Queued, l.release(Release{Token: b, NotStarted: true}))
	require.True(t, l.Pull(c, lease, l.now))
	require.EqualValues(t, 1, l.Attempt)
	require.Empty(t, l.Failures)
}

// Whatever came before, repeating a call changes nothing and gets the same answer,
// and an event leaves the inbox only by completion.
func TestEveryCallCanBeRepeated(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		l := newLife(t)
		for range 60 {
			token, flag := NewToken(strconv.Itoa(random.IntN(12))), random.IntN(4)
			call := []func() (any, error){
				func() (any, error) {
					return l.Claim(Claim{Token: token, Lease: time.Duration(flag) * lease, TTL: ttl}, l.now)
				},
				func() (any, error) { return nil, l.Extend(token, lease, l.now) },
				func() (any, error) { return nil, l.complete(token, []byte("r")) },
				func() (any, error) {
					state, _, err := l.Release(Release{Token: token, NotStarted: flag == 0, Permanent: flag == 1}, l.now)
					return state, err
				},
				func() (any, error) { return l.enqueue(token, Retry{Attempts: 3, Base: lease, Max: ttl}), nil },
				func() (any, error) { return l.Pull(token, lease, l.now), nil },
			}[random.IntN(6)]
			inInbox := l.Inbox != nil

			answer, err := call()
			l.wait(0)
			stored := l.encode()
			again, errAgain := call()
			require.Equal(t, []any{answer, err, stored}, []any{again, errAgain, l.encode()}, "seed %d", seed)

			completed := l.State == Completed
			l.wait([]time.Duration{0, time.Second, lease, 2 * ttl}[random.IntN(4)])
			require.True(t, !inInbox || completed || l.Inbox != nil, "seed %d", seed)
		}
	}
}

func TestADamagedPinTakesTheNextValue(t *testing.T) {
	now := time.Now()
	r, err := decode(DamagedRecord, now)
	require.NoError(t, err)
	require.Equal(t, "evt_1", r.Pin("evt_1", time.Hour, now))
	require.Equal(t, "evt_1", r.Pin("evt_2", time.Hour, now))
}

func TestADamagedRecordIsADeadLetterAndANewerOneIsRefused(t *testing.T) {
	l := newLife(t)
	l.enqueue(a, DefaultRetry)
	l.Pull(b, lease, l.now)
	l.release(Release{Token: b, Message: "boom"})
	stored := l.encode()
	for n := range stored {
		r, err := decode(stored[:n], l.now)
		require.NoError(t, err)
		require.Equal(t, Dead, r.State)
		require.Contains(t, r.Failures[0].Message, "damaged")
	}
	stored[0] += 4
	_, err := decode(stored, l.now)
	require.ErrorContains(t, err, "newer Hookseal (record format 3)")

	l.Record, _ = decode(DamagedRecord, l.now)
	l.wait(time.Hour)
	require.False(t, l.enqueue(c, DefaultRetry), "a new copy replaces the damaged record")
	require.Empty(t, l.Failures)
}

func TestAnIDThatIsEnqueuedAfterATimeDoesNotPredateIt(t *testing.T) {
	l := newLife(t)
	l.claim(a, lease)
	l.release(Release{Token: a})
	l.wait(time.Minute)
	created := l.now
	require.True(t, l.Predates(created))

	l.wait(time.Minute)
	l.enqueue(b, DefaultRetry)
	require.False(t, l.Predates(created))
	erased, _, err := Erase(l.encode(), true, l.now)
	require.NoError(t, err)
	require.False(t, Parse(erased.Record).Predates(created))
}
