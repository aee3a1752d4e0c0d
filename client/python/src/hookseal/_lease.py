"""Runs a handler under a lease, extends the lease, and then completes or releases the event."""

import inspect
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message

from hookseal._caller import Caller
from hookseal._errors import Error, LeaseLost, Misconfigured, UnknownEvent
from hookseal._event import Event, Handler, Permanent, RetryAfter, check_response
from hookseal._log import log_event
from hookseal._reports import Report
from hookseal._request import Seconds, build, seconds
from hookseal._router import handler_for
from hookseal._rpc import COMPLETE, EXTEND, RELEASE, Rpcs
from hookseal._runtime import Method
from hookseal._trace import attempt_span
from hookseal.v1.claim_pb2 import CompleteEventRequest, ExtendClaimRequest, ReleaseEventRequest
from hookseal.v1.signature_pb2 import HttpReply

_MAX_RESULT = 64 << 10
_MAX_ERROR = 1 << 10
_MAX_EXTENDERS = 16  # for one delivery, which may hold 10,000 events


class Limits:
    """The length of a lease and the maximum run time of a handler, in seconds."""

    def __init__(self, lease: Seconds | None, max_run_time: Seconds | None) -> None:
        self.lease = seconds(lease or 60)
        self.max_run_time = seconds(max_run_time or 3600)
        if not self.max_run_time > 0:
            raise Misconfigured(f"max_run_time is {self.max_run_time}: give a positive one")


@dataclass
class LeaseGroup:
    """What is shared by leases that were granted together, and whose handlers run in order."""

    rpcs: Rpcs
    limits: Limits
    granted_at: float
    """The time from which the leases are counted."""
    running: Event | None = None
    """The event being handled. While it is overdue, the events behind it are not extended."""
    server_unavailable: bool = False
    """After one report has had to wait for the server, the sender waits for no other."""


class FailureReply(Exception):
    """A handler's reply other than 2xx. It is sent but not stored, so that a retry is handled."""

    def __init__(self, reply: HttpReply) -> None:
        super().__init__(f"the handler replied {reply.status}")
        self.reply = reply


class Lease:
    """The claim on one event."""

    def __init__(self, group: LeaseGroup, event: Event, token: str) -> None:
        self._group = group
        self._caller = group.rpcs._caller
        self._length = group.limits.lease
        self._key = {"namespace": event.namespace, "event_id": event.id, "claim_token": token}
        self.event = event
        self.ended = False
        self._granted(group.granted_at)

    def _granted(self, at: float) -> None:
        self.event._expires_at = at + self._length
        self.extend_at = at + self._length / 3

    async def extend(self) -> None:
        event, asked = self.event, time.monotonic()
        if (running := self._group.running) and running._overdue:
            return self._extend_later()
        request = build(ExtendClaimRequest, lease=self._length, **self._key)
        timeout = min(self._caller.timeout, event._expires_at - asked)
        try:
            await self._caller.call(EXTEND, request, timeout)
        except (LeaseLost, UnknownEvent):
            event._expires_at = asked
        except Error:
            self._extend_later()
        else:
            if not event._expired:  # otherwise the handler may already have seen the loss
                self._granted(asked)

    def _extend_later(self) -> None:
        self.extend_at = time.monotonic() + min(1, self._length / 10)

    async def run(self, handler: Handler, *, arrival: str | None = None) -> HttpReply | None:
        """Handles the event and completes it, or releases it and raises the handler's error.

        Only a worker gives `arrival`, which is the traceparent in which the event arrived.
        """
        if self.event._expired:
            await self.hand_back()
            self.event.check_lease()
        with attempt_span(self.event, arrival):
            return await self._attempt(handler, in_worker=arrival is not None)

    async def _attempt(self, handler: Handler, *, in_worker: bool) -> HttpReply | None:
        try:
            returned = await self._run_handler(handler_for(handler, self.event))
            if in_worker:  # no sender sees the reply, so it is a downstream service's
                check_response(returned)
            reply = checked_reply(self.event, returned)
        except BaseException as error:
            await self._release(error)
            raise
        completion = build(CompleteEventRequest, result=self._result(reply), **self._key)
        await self._report(COMPLETE, completion, "was handled, but could not be completed")
        return reply

    async def hand_back(self) -> None:
        """Releases an event whose handler never ran, at no cost in attempts."""
        release = build(ReleaseEventRequest, not_started=True, **self._key)
        await self._report(RELEASE, release, "could not be handed back")

    async def _run_handler(self, handler: Handler) -> object:
        limit = self._group.limits.max_run_time
        self._group.running = self.event
        try:
            return await self._caller.runtime.run_handler(
                handler, self.event, limit, self._on_overdue
            )
        finally:
            self._group.running = None

    async def _on_overdue(self) -> None:
        self.event._overdue = True
        limit = self._group.limits.max_run_time
        what = f"has run for its max_run_time of {limit:g} seconds: its lease is no longer extended"
        log_event(logging.ERROR, self.event, what)

    async def _release(self, error: BaseException) -> None:
        text = f"{type(error).__name__}: {error}"[:_MAX_ERROR]
        release = build(
            ReleaseEventRequest,
            error=text.encode(errors="replace").decode(),
            permanent=isinstance(error, Permanent),
            retry_after=error.delay if isinstance(error, RetryAfter) else None,
            **self._key,
        )
        await self._report(RELEASE, release, "could not be released")

    async def _report(self, method: Method[Any], request: Message, on_failure: str) -> None:
        """Only logs a failure, since raising it would make the sender repeat finished work."""
        report = Report(self.event, method, request, on_failure)
        reporter = self._group.rpcs._reporter
        try:
            if self._group.server_unavailable:
                reporter.send_later(report)
            elif not await reporter.send(report):
                self._group.server_unavailable = True
        finally:
            self.ended = True

    def _result(self, reply: HttpReply | None) -> bytes:
        """Leaves out what the server would refuse, since the event would then be handled again."""
        result = self.event.result if reply is None else reply.SerializeToString()
        if isinstance(result, bytes) and len(result) <= _MAX_RESULT:
            return result
        what = f"has a result that is not stored: it must be bytes, {_MAX_RESULT} at most"
        log_event(logging.WARNING, self.event, what)
        return b""


def checked_reply(event: Event, returned: object) -> HttpReply | None:
    """Returns the reply in a handler's result, if any, and raises if that is a failure."""
    if event._loss_noticed:  # the handler may have stopped early
        event.check_lease()
    if returned is None:
        return None
    if inspect.isgenerator(returned) or inspect.isasyncgen(returned):
        raise TypeError("the handler is a generator, and has not run: take out its yield")
    if not isinstance(returned, HttpReply):
        check_response(returned)
        return None
    # A copy, since the handler's own may be shared between calls.
    reply = HttpReply(status=200)
    reply.MergeFrom(returned)
    if not 200 <= reply.status < 600:
        raise ValueError(f"the handler's reply has the status {reply.status}: give 200 to 599")
    if reply.status >= 300:
        raise FailureReply(reply)
    return reply


class _Extender:
    """Extends each of its leases whenever a third of it has passed. In between it is a timer."""

    def __init__(self, caller: Caller, leases: list[Lease]) -> None:
        self._caller = caller
        self._leases = leases
        self._timer = caller.runtime.later(leases[0].extend_at - time.monotonic(), self._extend)

    async def _extend(self) -> None:
        for lease in self._live():
            await lease.extend()
        if times := [lease.extend_at for lease in self._live()]:
            self._timer = self._caller.runtime.later(min(times) - time.monotonic(), self._extend)

    def _live(self) -> Iterator[Lease]:
        return (lease for lease in self._leases if not (lease.ended or lease.event._expired))

    def stop(self) -> None:
        for lease in self._leases:
            lease.ended = True
        self._timer.cancel()
        del self._timer  # it refers to self, and that cycle would keep the events' bodies in memory


@contextmanager
def extending(caller: Caller, leases: list[Lease]) -> Iterator[None]:
    """Extends leases until they end, or the block does."""
    count = min(len(leases), _MAX_EXTENDERS)
    extenders = [_Extender(caller, leases[i::count]) for i in range(count)]
    try:
        yield
    finally:
        for extender in extenders:
            extender.stop()
