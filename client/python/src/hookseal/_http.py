"""What an HTTP receiver answers, whatever its framework."""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from typing_extensions import Unpack

from hookseal._errors import Error, VerificationError
from hookseal._event import Handler
from hookseal._lease import FailureReply, log, log_failure
from hookseal._once import Claims, Once
from hookseal._request import MAX_BODY, Headers, Route, Webhook
from hookseal.v1.signature_pb2 import HttpReply

METHODS = ["GET", "HEAD", "POST"]
"""Some providers test an endpoint with GET or HEAD."""


@dataclass
class Request:
    """An HTTP request as it arrived."""

    method: str
    url: str
    headers: Headers
    body: bytes
    remote_addr: str = ""


class Refused(Exception):
    """A request whose body cannot be had."""

    def __init__(self, status: int, why: str) -> None:
        super().__init__(why)
        self.status = status

    def reply(self) -> HttpReply:
        return _refuse(self.status, self)


def check_size(size: int) -> None:
    if size > MAX_BODY:
        raise Refused(413, f"the body is over the limit of {MAX_BODY} bytes")


def consumed() -> Refused:
    return Refused(
        500,
        "the request's body has already been read, and the signature covers its raw bytes: "
        "keep middleware that parses JSON or forms away from this route",
    )


def cut_short() -> Refused:
    return Refused(400, "the sender hung up before the end of the body")


def read_body(read: Callable[[int], bytes], length: int) -> bytes:
    """Reads a body of a declared length, or of none, and stops at the limit."""
    check_size(length)
    body = bytearray()
    try:
        while chunk := read(1 << 16):
            body += chunk
            check_size(len(body))
    except OSError as error:
        raise Refused(400, f"cannot read the request's body: {error}") from None
    if 0 < len(body) < length:  # a parser would have left nothing
        raise cut_short()
    return bytes(body)


def called_url(origin: str, environ: Mapping[str, Any]) -> str | None:
    """Returns the URL as the sender spelled it, if the WSGI server has kept that."""
    target = environ.get("RAW_URI") or environ.get("REQUEST_URI") or ""
    return origin + ascii_target(target.encode("latin-1")) if target.startswith("/") else None


def ascii_target(target: bytes) -> str:
    return quote(target, safe=bytes(range(0x21, 0x7F)))


def check_route(route: Route) -> None:
    """Finds a misspelt argument when the application starts, and not at the first delivery."""
    if unknown := route.keys() - Route.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


class Http(Once):
    async def respond(
        self, request: Request, handler: Handler | None, **route: Unpack[Route]
    ) -> HttpReply:
        """Returns the answer to a request, for any framework, and logs what went wrong.

        It does as `handle` or, if the handler is None, as `enqueue`. The answer is 200 or the
        handler's reply; once enqueued, 202, or 200 to a sender that takes nothing else; 401 to an
        invalid delivery; 413 to one over the limit; 500 if the handler failed; and 503 while
        another caller holds an event or Hookseal fails.
        """
        namespace, ttl = route.pop("namespace", ""), route.pop("ttl", None)
        lease = route.pop("lease", None)
        webhook: Webhook = {**route, **vars(request)}  # type: ignore[typeddict-item]
        try:
            if handler is None:
                response = await self.enqueue(namespace=namespace, ttl=ttl, **webhook)
                if response.verification.HasField("handshake"):
                    return response.verification.handshake
                return HttpReply(status=response.http_status)
            verdict, claims = await self._claim_all(namespace, ttl, lease, webhook)
        except VerificationError as error:
            if error.response.HasField("handshake"):
                return error.response.handshake
            return _refuse(401, error)
        except Error as error:
            return _refuse(413 if error.reason == "BODY_TOO_LARGE" else 503, error)
        if verdict.HasField("handshake"):
            return verdict.handshake
        return await _answer(claims, handler)


async def _answer(claims: Claims, handler: Handler) -> HttpReply:
    """Gives a success only if every event has been handled."""
    failures = await claims.run(handler)
    for failure in failures:
        log_failure(*failure)
    if busy := claims.in_progress():
        wait = max(math.ceil(busy.retry_after), 1)
        return HttpReply(status=503, headers={"Retry-After": str(wait)})
    if failures:
        _, error = failures[0]
        return error.reply if isinstance(error, FailureReply) else HttpReply(status=500)
    replies = (outcome.reply for outcome in claims.outcomes if outcome.reply is not None)
    return next(replies, HttpReply(status=200))


def _refuse(status: int, error: Exception) -> HttpReply:
    """Tells the log what went wrong, and the sender only a status."""
    level = logging.ERROR if status >= 500 else logging.WARNING
    log.log(level, "a delivery was answered %d: %r", status, str(error))
    return HttpReply(status=status)
