package event

import (
	"strconv"
	"strings"
	"time"

	"github.com/hookseal/hookseal/server/internal/fault"
)

// replayMark comes between an event's ID and a replay's number in that replay's
// key. It is not UTF-8, as every ID is, so no sender can take a replay's key.
const replayMark = "\xff"

// ReplayKey returns the key of an event's replay. Replay 0 is the event itself.
func (k Key) ReplayKey(replay uint32) Key {
	if replay > 0 {
		k.ID += replayMark + strconv.FormatUint(uint64(replay), 10)
	}
	return k
}

// SplitID returns the sender's ID and the replay number that a Key's or a Place's ID holds.
func SplitID(id string) (eventID string, replay uint32) {
	eventID, number, isReplay := strings.Cut(id, replayMark)
	if !isReplay {
		return id, 0
	}
	n, _ := strconv.ParseUint(number, 10, 32)
	return eventID, uint32(n)
}

var errReplayActive = fault.New(fault.EventActive,
	"an earlier replay of an event has the same number and is still in the inbox: call again once it is handled or discarded")

// Replay is Enqueue for the record of a replay. The numbers start again once history has dropped an event, so
// another run's replay may have the key. A finished one gives it up, and one that is still in the inbox is an error.
func (r *Record) Replay(e Enqueue, now time.Time) (duplicate bool, err error) {
	if r.dropIfDamaged(); r.enqueuer != e.Token {
		if r.Inbox != nil {
			return false, errReplayActive
		}
		*r = Record{}
	}
	return r.Enqueue(e, now)
}
