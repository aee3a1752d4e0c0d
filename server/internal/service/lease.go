package service

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
)

const payloadLost = "the stored payload is missing or damaged: check the disk, discard this event, and have its sender deliver it again"

// lease takes as many of the keys as are still due and fit in one reply.
func (s *Service) lease(ctx context.Context, call Call, keys []event.Key, want pull) ([]*pb.Delivery, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	base := rand.Text()
	token := func(i int) string { return replayTokenPrefix(keys[i]) + base + strconv.Itoa(i) }
	take, admit := (*event.Record).Pull, func(int) bool { return true }
	if want.admitPush != nil {
		take, admit = (*event.Record).PullForPush, want.admitPush
	}
	var reply replySize
	fits := make([]bool, len(keys)) // A change that runs again must not count its event twice.
	views, err := update(ctx, s, keys, func(i int, r *event.Record, now time.Time) (*view, error) {
		if r.IsDue(now) && !fits[i] {
			size := sizeInReply(keys[i], r, true)
			if r.Suspect() {
				size = limit.Reply // It travels alone, so that it takes no others down with it.
			}
			if fits[i] = reply.add(size) && admit(size); !fits[i] {
				return nil, nil
			}
		}
		if !take(r, event.NewToken(token(i)), want.lease, now) {
			return nil, nil
		}
		return newView(keys[i], r), nil
	}).Wait(ctx)
	if err == nil {
		err = s.addPayloads(ctx, call, slices.DeleteFunc(slices.Clone(views), func(v *view) bool { return v == nil }))
	}
	if err != nil {
		// No worker will hear of these leases, so they should cost no attempt.
		s.giveBack(ctx, keys, token, event.Release{NotStarted: true})
		return nil, err
	}
	var deliveries []*pb.Delivery
	for i, v := range views {
		switch {
		case v == nil:
		case v.hasPayload:
			deliveries = append(deliveries, &pb.Delivery{Event: v.event, ClaimToken: token(i), Suspect: v.record.Suspect()})
		default:
			// The release is refused if the payload is missing only because the event has just left the inbox.
			if s.giveBack(ctx, keys[i:i+1], func(int) string { return token(i) }, event.Release{Permanent: true, Message: payloadLost}) {
				s.opts.Observer.Failed(v.key.Namespace, event.Dead)
			}
		}
	}
	return deliveries, nil
}

// giveBack releases leases that are not being handed out, and reports whether it released any. If it fails, they expire.
func (s *Service) giveBack(ctx context.Context, keys []event.Key, token func(i int) string, release event.Release) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	released, _ := update(ctx, s, keys, func(i int, r *event.Record, now time.Time) (bool, error) {
		release.Token = event.NewToken(token(i))
		_, _, refusal := r.Release(release, now)
		return refusal == nil, nil
	}).Wait(ctx)
	return slices.Contains(released, true)
}
