"""Timers for asyncio that cost little if they are cancelled soon, as lease timers mostly are."""

import asyncio
import contextvars
import weakref
from collections.abc import Callable

_SCHEDULE_AFTER = 0.1

_unscheduled: weakref.WeakKeyDictionary[object, set["LoopTimer"]] = weakref.WeakKeyDictionary()


class LoopTimer:
    """Works like `loop.call_later`, but enters the loop's own queue only if it lasts 0.1 seconds.

    That queue is a heap, which keeps its cancelled timers and compares them in Python.
    """

    def __init__(self, seconds: float, callback: Callable[[], object]) -> None:
        loop = asyncio.get_running_loop()
        self._due = loop.time() + seconds
        self._callback = callback
        self._context = contextvars.copy_context()
        self._handle: asyncio.TimerHandle | None = None
        if seconds <= _SCHEDULE_AFTER:
            self._schedule(loop)
            return
        if (group := _unscheduled.get(loop)) is None:
            group = _unscheduled[loop] = set()
            loop.call_later(_SCHEDULE_AFTER, _schedule_all, loop)
        self._group = group
        group.add(self)

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()
        else:
            self._group.discard(self)

    def _schedule(self, loop: asyncio.AbstractEventLoop) -> None:
        self._handle = loop.call_at(self._due, self._callback, context=self._context)


def _schedule_all(loop: asyncio.AbstractEventLoop) -> None:
    group = _unscheduled.pop(loop)
    while group:
        group.pop()._schedule(loop)
