"""Flask views that take webhooks."""

import functools
import io
from collections.abc import Callable
from typing import Any

from flask import Response, current_app, request
from typing_extensions import Unpack
from werkzeug.exceptions import ClientDisconnected
from werkzeug.wrappers import Response as BaseResponse

from hookseal import METHODS, Client, Event, Reply, Request, Route, _http
from hookseal._event import Handler, response_status
from hookseal._headers import wsgi_headers
from hookseal._router import handler_for
from hookseal._shared_namespace import warn_if_shared
from hookseal._url import wsgi_url

View = Callable[..., Response]


def webhook(
    client: Client, route_for: Callable[..., Route] | None = None, /, **route: Unpack[Route]
) -> Callable[[Callable[..., Any]], View]:
    """Makes a view of a handler, which is called with each new event and the URL's variables.

    It may return nothing, or whatever a view can. `route_for` is called
    with the URL's variables, and returns what differs between requests.
    For unit tests, the view's `__wrapped__` is the handler.
    """

    def decorate(handler: Callable[..., Any]) -> View:
        if not route_for:
            warn_if_shared(client._core._caller.settings, route, handler)

        def handle(event: Event) -> object:
            call = current_app.ensure_sync(handler_for(handler, event))
            returned = call(event, **request.view_args or {})
            if returned is None or isinstance(returned, Reply):
                return returned
            if response_status(returned) and not isinstance(returned, BaseResponse):
                return returned  # an HTTP client's response, of which only the status counts
            response = current_app.make_response(returned)
            response.direct_passthrough = False
            body = response.get_data()
            return Reply(status=response.status_code, headers=dict(response.headers), body=body)

        return functools.wraps(handler)(_view(client, handle, route_for, route))

    return decorate


def inbox(
    client: Client, route_for: Callable[..., Route] | None = None, /, **route: Unpack[Route]
) -> View:
    """Returns a view that stores events in the inbox for `Client.work`.

    It answers with the provider's ack, which is usually 200.
    """
    view = _view(client, None, route_for, route)
    # Flask knows a view by its name.
    name = f"inbox:{route.get('endpoint', '')}:{route.get('namespace', '')}"
    view.__name__ = name.replace(".", "_")
    return view


def _view(
    client: Client, handler: Handler | None, route_for: Callable[..., Route] | None, route: Route
) -> View:
    _http.check_route(route)

    def view(**variables: Any) -> Response:
        try:
            arrived = _request()
        except _http.Refused as refused:
            reply = refused.reply()
        else:
            chosen = route | route_for(**variables) if route_for else route
            reply = client.respond(arrived, handler, **chosen)
        return Response(reply.body, reply.status, dict(reply.headers))

    vars(view)["methods"] = METHODS  # Flask's default for a rule that names none
    return view


def _request() -> Request:
    length = request.content_length or 0
    try:
        # get_data has the body if get_json has taken it from the stream.
        body = _http.read_body(request.stream.read, length) or request.get_data()
    except ClientDisconnected:
        raise _http.cut_short() from None
    if length and not body:
        raise _http.consumed()
    request.stream = io.BytesIO(body)  # so that the handler can use request.form
    url = wsgi_url(
        f"{request.scheme}://{request.host}", request.root_path + request.path, request.environ
    )
    headers = wsgi_headers(request.environ)
    return Request(request.method, url, headers, body, request.remote_addr or "")
