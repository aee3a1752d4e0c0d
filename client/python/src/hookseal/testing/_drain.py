"""Runs a worker until its inbox is empty."""

import time

from hookseal._event import Event, Handler, Permanent, RetryAfter
from hookseal._lease import Lease, LeaseGroup, Limits, extending
from hookseal._rpc import Rpcs
from hookseal._worker import event_of
from hookseal.v1.admin_pb2 import NamespaceStatus

_MAX_IDLE = 60  # seconds without an event to handle


class _LeaseWithoutBackoff(Lease):
    async def _release(self, error: BaseException) -> None:
        at_once = RetryAfter(0.001, str(error))
        await super()._release(error if isinstance(error, Permanent) else at_once)


async def drain(rpcs: Rpcs, namespace: str, handler: Handler) -> list[Event]:
    """Handles one event at a time in the caller's thread or task, where a test's state is."""
    completed: list[Event] = []
    failures: dict[tuple[str, str, int], Exception] = {}
    idle_since = time.monotonic()
    while await _has_work(rpcs, namespace):
        if time.monotonic() - idle_since > _MAX_IDLE:
            cause = "another worker holds an event, or one is not due yet"
            raise AssertionError(f"the inbox {namespace!r} is not empty: {cause}")
        for delivery in (await rpcs.pull(namespace, wait=0.05)).deliveries:
            event = event_of(delivery.event)
            group = LeaseGroup(rpcs, Limits(None, None), time.monotonic())
            lease = _LeaseWithoutBackoff(group, event, delivery.claim_token)
            key = event.namespace, event.id, event.replay
            try:
                with extending(rpcs._caller, [lease]):
                    await lease.run(handler, arrival=delivery.event.traceparent)
            except Exception as error:
                failures[key] = error
            else:
                failures.pop(key, None)
                completed.append(event)
            idle_since = time.monotonic()
    if failures:
        dead = (f"the event {key[1]!r} of {key[0]!r} is dead: {e!r}" for key, e in failures.items())
        raise AssertionError("\n".join(dead)) from next(iter(failures.values()))
    return completed


async def _has_work(rpcs: Rpcs, namespace: str) -> bool:
    """Tells whether a worker on the namespace has an event to come, now or after a wait."""
    prefix = namespace.removesuffix("*")
    return any(
        _is_active(inbox)
        for inbox in (await rpcs.status(prefix)).namespaces
        if inbox.namespace == namespace or (prefix != namespace and not inbox.pushed)
    )


def _is_active(inbox: NamespaceStatus) -> bool:
    unblocked = inbox.waiting and not inbox.blocked_key_count
    return bool(inbox.queued or inbox.processing or unblocked) and not inbox.HasField("pause")
