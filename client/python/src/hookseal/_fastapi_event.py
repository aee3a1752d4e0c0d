"""Runs a FastAPI handler, with its dependencies, for one event."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any

import fastapi
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.models import Dependant
from fastapi.encoders import jsonable_encoder
from fastapi.responses import JSONResponse, Response
from fastapi.routing import APIRoute
from starlette.types import Message

from hookseal import Event, Reply
from hookseal._event import response_status
from hookseal._lease import checked_reply
from hookseal._router import AnyHandler, handler_for, handlers_in


class PerEvent:
    """Replays a request to an inner route for each event.

    So dependencies start after verification, and have committed before the event is completed.
    """

    def __init__(self, handler: Callable[..., Any]) -> None:
        self._handler = handler
        self._routes: dict[tuple[object, str, int], APIRoute] = {}

    def lifespans(self) -> Iterator[inspect.Parameter]:
        """Yields the dependencies that the application must know of when it starts."""
        routes = (APIRoute("/", _endpoint(handler)) for handler in handlers_in(self._handler))
        for i, used in enumerate(used for route in routes for used in _walk(route.dependant)):
            if _is_lifespan(used):
                default = fastapi.Depends(used.call, scope="lifespan")
                yield inspect.Parameter(f"_{i}", inspect.Parameter.KEYWORD_ONLY, default=default)

    async def handle(self, request: fastapi.Request, event: Event) -> Reply | None:
        invocation = _Invocation(event)
        scope = {**request.scope, "hookseal.invocation": invocation}
        scope.pop("starlette.exception_handlers", None)  # they would swallow a failure
        unread = [{"type": "http.request", "body": await request.body()}]

        async def receive() -> Message:
            return unread.pop() if unread else await asyncio.Future()

        async def discard(_: Message) -> None:
            pass

        await self._route(request, handler_for(self._handler, event)).app(scope, receive, discard)
        return invocation.reply

    def _route(self, request: fastapi.Request, handler: AnyHandler) -> APIRoute:
        app, path = request.app, "/" + "/".join(f"{{{name}}}" for name in request.path_params)
        key = app, path, id(handler)
        if key not in self._routes:
            _refuse_late_commits(request)
            self._routes[key] = APIRoute(
                path, _endpoint(handler), dependency_overrides_provider=app
            )
        return self._routes[key]


def _refuse_late_commits(request: fastapi.Request) -> None:
    """Refuses a `yield` dependency of the outer route, which would end after the completion."""
    # Where FastAPI has this function, included routes are not in the application's own list.
    routes = getattr(fastapi.routing, "iter_route_contexts", iter)(request.app.routes)
    for route in request.scope["route"], *routes:
        if getattr(route, "endpoint", None) is not request.scope["endpoint"]:
            continue
        for used in _walk(route.dependant):
            if not _is_lifespan(used) and _yields(used.call):
                raise TypeError(
                    f"{used.call!r} would run its code after yield when the event is already "
                    "complete: move it from dependencies=[...] to a parameter of the handler"
                )


def _walk(dependant: Dependant) -> Iterator[Dependant]:
    for used in dependant.dependencies:
        yield used
        if not _is_lifespan(used):
            yield from _walk(used)


def _is_lifespan(used: Dependant) -> bool:
    return getattr(used, "scope", None) == "lifespan"


def _yields(dependency: Any) -> bool:
    forms = dependency, inspect.unwrap(dependency), type(dependency).__call__
    return any(inspect.isgeneratorfunction(f) or inspect.isasyncgenfunction(f) for f in forms)


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    returned = await run_in_threadpool(function, *args, **kwargs)
    return await returned if inspect.isawaitable(returned) else returned


@dataclass
class _Invocation:
    """Carries an event into the inner route, and the handler's reply out of it."""

    event: Event
    reply: Reply | None = None


async def _invocation(request: fastapi.Request, response: Response) -> Any:
    """FastAPI gives the same `response` to the handler and to all of its dependencies."""
    return request.scope["hookseal.invocation"], response


def _endpoint(handler: Callable[..., Any]) -> Callable[..., Awaitable[None]]:
    """Returns an endpoint that asks FastAPI for the handler's parameters after the event."""

    async def endpoint(_hookseal: tuple[_Invocation, Response], **given: Any) -> None:
        invocation, settings = _hookseal
        returned = await call(handler, invocation.event, **given)
        # A failure is raised here, so that dependencies roll back.
        invocation.reply = checked_reply(invocation.event, await _reply(returned, settings))

    others = list(inspect.signature(handler, eval_str=True).parameters.values())[1:]
    kind = inspect.Parameter.KEYWORD_ONLY
    own = inspect.Parameter("_hookseal", kind, default=fastapi.Depends(_invocation))
    vars(endpoint)["__signature__"] = inspect.Signature([*others, own])
    return endpoint


async def _reply(returned: object, settings: Response) -> object:
    """Converts a handler's result to a Reply, where FastAPI would have made a response of it.

    `settings` has the status and headers, if any, that were set on a `Response` parameter.
    """
    if not isinstance(returned, Response):
        if isinstance(returned, Reply) or response_status(returned):
            return returned
        if returned is None and not settings.status_code:
            return None  # the sender gets the provider's ack
        status = settings.status_code or 200
        if returned is None or status == 204:
            returned = Response(None, status, settings.headers)
        else:
            returned = JSONResponse(jsonable_encoder(returned), status, settings.headers)
    body = bytearray()

    async def keep(message: Message) -> None:
        body.extend(message.get("body", b""))

    # Running the response collects files and streams too. It never receives a disconnect.
    await returned({"type": "http", "method": "GET", "headers": []}, asyncio.Future, keep)
    return Reply(status=returned.status_code, headers=returned.headers, body=bytes(body))
