"""The asyncio runtime."""

import asyncio
import contextlib
import contextvars
import inspect
import sys
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf.message import Message

from hookseal import _fork
from hookseal._batch import MAX_BATCHED_CALL, Stream
from hookseal._errors import from_rpc
from hookseal._event import Event, Handler
from hookseal._loop_clock import loop_clock
from hookseal._loop_timer import LoopTimer
from hookseal._request import M
from hookseal._runtime import Job, Method, Pool, Timer
from hookseal._settings import Settings
from hookseal._threads import run


class _Connection:
    """A channel and its Batch stream, on one event loop."""

    def __init__(self, settings: Settings, replica: int) -> None:
        self.settings, target = settings, settings.target(replica)
        credentials = settings.credentials()
        self.channel = (
            grpc.aio.secure_channel(target, credentials, settings.options)
            if credentials
            else grpc.aio.insecure_channel(target, settings.options)
        )
        self.stream: Stream | None = None
        _fork.connections.add(self)
        self.closing = asyncio.Event()
        self.closer = asyncio.create_task(self._close_when_asked())

    async def _close_when_asked(self) -> None:
        # A loop cancels its tasks as it ends, so the channel does not outlive it.
        try:
            await self.closing.wait()
        finally:
            self.closing.set()
            await self.channel.close(None)
            _fork.connections.discard(self)


class AsyncioRuntime:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connections: dict[tuple[asyncio.AbstractEventLoop, int], _Connection] = {}
        self._jobs: set[asyncio.Task[None]] = set()

    def _connect(self, replica: int) -> _Connection:
        _fork.check()
        key = asyncio.get_running_loop(), replica
        settings, connection = self._settings.in_effect(), self._connections.get(key)
        if connection and connection.settings is not settings:
            connection.closing.set()  # a test server has started or stopped
        if not connection or connection.closing.is_set():
            ended = [k for k, c in list(self._connections.items()) if c.closer.done()]
            for old in ended:
                self._connections.pop(old, None)
            connection = _Connection(settings, replica)
            self._connections[key] = connection
        return connection

    async def attempt(
        self, replica: int, method: Method[M], request: Message, deadline: float
    ) -> M:
        connection = self._connect(replica)
        response: M
        if method.batch_field and (size := request.ByteSize()) <= MAX_BATCHED_CALL:
            if not (connection.stream and connection.stream.accepts_calls):
                # In an empty context, so that the stream does not join this request's trace.
                connection.stream = contextvars.Context().run(
                    Stream, connection.channel, connection.settings.metadata
                )
            response = await connection.stream.add(method.batch_field, request, size, deadline)
            return response
        call = method.on(connection.channel.unary_unary)
        metadata = connection.settings.call_metadata()
        try:
            response = await call(request, timeout=deadline - self.now(), metadata=metadata)
        except grpc.RpcError as error:
            raise from_rpc(error) from None
        return response

    async def stream(self, replica: int, method: Method[M], request: Message) -> AsyncIterator[M]:
        connection = self._connect(replica)
        call = method.on(connection.channel.unary_stream)
        try:
            async for response in call(request, metadata=connection.settings.call_metadata()):
                yield response
        except grpc.RpcError as error:
            raise from_rpc(error) from None

    async def run_handler(
        self, handler: Handler, event: Event, limit: float, on_overdue: Job
    ) -> object:
        task = asyncio.current_task()
        assert task
        in_thread, cancelled = not inspect.iscoroutinefunction(handler), False

        def interrupt() -> None:
            nonlocal cancelled
            run(on_overdue())
            if not in_thread:
                event._loss_noticed = cancelled = True
                task.cancel()

        timer = LoopTimer(limit, interrupt)
        try:
            returned = await _in_thread(handler, event) if in_thread else handler(event)
            in_thread = False
            while inspect.isawaitable(returned):
                returned = await returned
            return returned
        except asyncio.CancelledError:
            # The handler alone has failed, unless someone else has cancelled the task too.
            if cancelled and (sys.version_info < (3, 11) or task.cancelling() == 1):
                event.check_lease()
            raise
        finally:
            timer.cancel()
            if cancelled and sys.version_info >= (3, 11):
                task.uncancel()

    def now(self) -> float:
        return loop_clock().now()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def later(self, seconds: float, job: Job) -> Timer:
        return LoopTimer(seconds, lambda: _start(job, self._jobs))

    def pool(self, size: int) -> Pool:
        return _TaskPool(size)

    async def close(self) -> None:
        for replica in range(len(self._settings.targets)):
            if connection := self._connections.pop((asyncio.get_running_loop(), replica), None):
                connection.closing.set()
                await asyncio.wait([connection.closer])


async def _in_thread(handler: Handler, event: Event) -> object:
    """Runs a handler in a new thread, since asyncio.to_thread has only a few.

    If cancelled, it still waits for the handler. A thread cannot be
    stopped, and its event must not go to another owner while it runs.
    """

    async def call() -> object:  # a coroutine, since a future cannot hold StopIteration
        return handler(event)

    pool = ThreadPoolExecutor(1, "hookseal-handler")
    future = asyncio.wrap_future(pool.submit(contextvars.copy_context().run, run, call()))
    pool.shutdown(wait=False)
    try:
        return await asyncio.shield(future)
    finally:
        while not future.done():
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.wait([future])


def _start(job: Job, running: set[asyncio.Task[None]]) -> None:
    task = asyncio.create_task(job())
    running.add(task)
    task.add_done_callback(running.discard)


class _TaskPool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._running: set[asyncio.Task[None]] = set()

    async def free_slots(self) -> int:
        while len(self._running) >= self._size:
            await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
        return self._size - len(self._running)

    def start(self, job: Job) -> None:
        _start(job, self._running)

    async def finish(self) -> None:
        await asyncio.gather(*self._running, return_exceptions=True)
