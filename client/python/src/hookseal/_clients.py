"""The two clients."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, Concatenate, ParamSpec, TypeVar

from typing_extensions import Self, Unpack

from hookseal._asyncio import AsyncioRuntime
from hookseal._blocking import BlockingRuntime
from hookseal._caller import Caller
from hookseal._endpoints import Endpoints
from hookseal._event import Handler
from hookseal._history import History
from hookseal._http import Http
from hookseal._lease import Limits
from hookseal._request import Seconds
from hookseal._settings import Options, Settings
from hookseal._threads import run
from hookseal._worker import Flag, Worker

P = ParamSpec("P")
T = TypeVar("T")


class Core(Http, History, Endpoints):
    """The methods that both clients have, as coroutines."""


class AsyncClient(Core):
    """A client for asyncio, which batches concurrent calls on one stream.

    It takes the same arguments as Client, connects on first use, and serves any event loop.
    A handler that is not `async def` runs in a thread.
    """

    def __init__(self, address: str | None = None, **options: Unpack[Options]) -> None:
        settings = Settings(address, options)
        super().__init__(Caller(settings, AsyncioRuntime(settings)))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def work(
        self,
        handler: Handler,
        namespace: str,
        *,
        concurrency: int = 8,
        lease: Seconds | None = None,
        max_run_time: Seconds | None = None,
        stop: Flag | None = None,
    ) -> None:
        """Works like `Client.work`, in tasks. Cancelling it also stops it gracefully."""
        worker = Worker(self, handler, namespace, Limits(lease, max_run_time), stop)
        running = asyncio.create_task(worker.run(concurrency))
        try:
            await asyncio.shield(running)
        except asyncio.CancelledError:
            worker.stop()
            await running
            raise


def _blocking(
    method: Callable[Concatenate[Core, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Client", P], T]:
    @functools.wraps(method)
    def blocking(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(method(self._core, *args, **kwargs))

    return blocking


def _blocking_iterator(
    method: Callable[Concatenate[Core, P], AsyncIterator[T]],
) -> Callable[Concatenate["Client", P], Iterator[T]]:
    @functools.wraps(method)
    def blocking(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        items = method(self._core, *args, **kwargs)

        async def next_item() -> T:
            return await anext(items)

        with contextlib.suppress(StopAsyncIteration):
            while True:
                yield run(next_item())

    return blocking


class Client:
    """A blocking client. One serves all threads or greenlets, and connects on first use.

    `address` is host:port, or several with commas between. It
    defaults to HOOKSEAL_ADDRESS, and then to 127.0.0.1:50051.
    """

    def __init__(self, address: str | None = None, **options: Unpack[Options]) -> None:
        settings = Settings(address, options)
        self._core = Core(Caller(settings, BlockingRuntime(settings)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def work(
        self,
        handler: Handler,
        namespace: str,
        *,
        concurrency: int = 8,
        lease: Seconds | None = None,
        max_run_time: Seconds | None = None,
        stop: Flag | None = None,
    ) -> None:
        """Handles the events of an inbox, or of all under "prefix/*", in `concurrency` threads.

        It runs until `stop` is set or, without one, until a SIGINT or SIGTERM that the program
        does not handle itself. It then hands back what has not started, and waits for the
        running handlers and their completions. It keeps trying during an outage, but raises
        Misconfigured.
        """
        worker = Worker(self._core, handler, namespace, Limits(lease, max_run_time), stop)
        run(worker.run(concurrency))

    once = _blocking(Core.once)
    handle = _blocking(Core.handle)
    respond = _blocking(Core.respond)
    verify = _blocking(Core.verify)
    sign = _blocking(Core.sign)
    claim_event = _blocking(Core.claim_event)
    receive = _blocking(Core.receive)
    extend_claim = _blocking(Core.extend_claim)
    complete_event = _blocking(Core.complete_event)
    release_event = _blocking(Core.release_event)
    get_event = _blocking(Core.get_event)
    list_providers = _blocking(Core.list_providers)
    enqueue = _blocking(Core.enqueue)
    publish = _blocking(Core.publish)
    pull = _blocking(Core.pull)
    list_events = _blocking(Core.list_events)
    redrive_events = _blocking(Core.redrive_events)
    discard_events = _blocking(Core.discard_events)
    status = _blocking(Core.status)
    get_traffic = _blocking(Core.get_traffic)
    rewrap_endpoints = _blocking(Core.rewrap_endpoints)
    backup = _blocking(Core.backup)
    forget_event = _blocking(Core.forget_event)
    reclaim_event = _blocking(Core.reclaim_event)
    list_setup_tokens = _blocking(Core.list_setup_tokens)
    close = _blocking(Core.close)

    search = _blocking_iterator(Core.search)
    rejections = _blocking_iterator(Core.rejections)
    tail = _blocking_iterator(Core.tail)
    replay = _blocking(Core.replay)
    erase = _blocking(Core.erase)
    recheck = _blocking(Core.recheck)
    get_history_entry = _blocking(Core.get_history_entry)
    search_history = _blocking(Core.search_history)
    tail_history = _blocking(Core.tail_history)
    replay_events = _blocking(Core.replay_events)
    erase_events = _blocking(Core.erase_events)
    list_rejections = _blocking(Core.list_rejections)
    recheck_rejections = _blocking(Core.recheck_rejections)

    endpoints = _blocking_iterator(Core.endpoints)
    put_endpoint = _blocking(Core.put_endpoint)
    get_endpoint = _blocking(Core.get_endpoint)
    list_endpoints = _blocking(Core.list_endpoints)
    delete_endpoint = _blocking(Core.delete_endpoint)
    put_subscription = _blocking(Core.put_subscription)
    delete_subscription = _blocking(Core.delete_subscription)
    pause_subscription = _blocking(Core.pause_subscription)
    resume_subscription = _blocking(Core.resume_subscription)
    rotate_secret = _blocking(Core.rotate_secret)
