"""What an HTTP receiver answers, whatever its framework."""

import logging
import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from typing_extensions import Unpack

from hookseal._errors import Error, VerificationError
from hookseal._event import Handler
from hookseal._headers import Headers
from hookseal._lease import FailureReply, Limits
from hookseal._log import log, log_failure
from hookseal._once import Claims, Once, ack_or_default, stored_reply
from hookseal._request import MAX_BODY, Route, Webhook
from hookseal._url import checked_public_url, with_query_of
from hookseal.v1.claim_pb2 import CLAIM_STATUS_CLAIMED, ClaimEventResponse
from hookseal.v1.signature_pb2 import HttpReply

METHODS = ["GET", "HEAD", "POST"]
"""Some providers test an endpoint with GET or HEAD."""

# These describe one message's transfer, and would be wrong on another.
_FRAMING = {"connection", "content-length", "keep-alive", "transfer-encoding"}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")


@dataclass
class Request:
    """An HTTP request as it arrived."""

    method: str
    url: str
    headers: Headers
    body: bytes
    remote_addr: str = ""


class Refused(Exception):
    """A request whose body cannot be read."""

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
    """Reads a body whose declared length may be 0 for unknown, and stops at the size limit."""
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


def check_route(route: Route) -> None:
    """Finds a wrong argument when the application starts, and not at the first delivery."""
    if unknown := route.keys() - Route.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    Limits(route.get("lease"), route.get("max_run_time"))
    if public_url := route.get("public_url"):
        checked_public_url(public_url)


class Http(Once):
    async def respond(
        self, request: Request, handler: Handler | None, **route: Unpack[Route]
    ) -> HttpReply:
        """Returns the answer to a request, for any framework, and logs what went wrong.

        It handles the delivery's events or, if the handler is None, enqueues them. The answer
        is the handler's reply or the provider's ack, which is usually 200. It is 401 for an invalid
        delivery, 413 for one over the limit, 500 if the handler failed, and 503 while another
        caller holds an event or Hookseal fails.
        """
        namespace, ttl = route.pop("namespace", ""), route.pop("ttl", None)
        limits = Limits(route.pop("lease", None), route.pop("max_run_time", None))
        public_url = route.pop("public_url", None)
        webhook: Webhook = {**route, **vars(request)}  # type: ignore[typeddict-item]
        try:
            if public_url:
                webhook["url"] = with_query_of(request.url, public_url)
            if handler is None:
                enqueued = await self.enqueue(namespace=namespace, ttl=ttl, **webhook)
                if enqueued.verification.HasField("handshake"):
                    return enqueued.verification.handshake
                return ack_or_default(enqueued.ack)
            received, claims = await self._claim_all(namespace, ttl, limits, webhook)
            if received.verification.HasField("handshake"):
                return received.verification.handshake
            reply = await _run_handlers(claims, handler) or await self._first_reply(claims, limits)
            return _sendable(reply) if reply else ack_or_default(received.ack)
        except VerificationError as error:
            if error.response.HasField("handshake"):
                return error.response.handshake
            return _refuse(401, error)
        except Error as error:
            return _refuse(413 if error.reason == "BODY_TOO_LARGE" else 503, error)

    async def _first_reply(self, claims: Claims, limits: Limits) -> HttpReply | None:
        """Returns the first reply that a handler gave, now or before."""
        for outcome in claims.outcomes:
            reply = outcome.reply
            if outcome.claim.result_omitted:
                reply = stored_reply(await self._fetch_result(outcome.claim, limits))
            if reply:
                return reply
        return None

    async def _fetch_result(self, duplicate: ClaimEventResponse, limits: Limits) -> bytes:
        key = duplicate.namespace, duplicate.event_id
        claim = await self.claim_event(*key, lease=limits.lease)
        if claim.status == CLAIM_STATUS_CLAIMED:  # the ID has been forgotten since
            await self.release_event(*key, claim.claim_token, not_started=True)
        return claim.result


async def _run_handlers(claims: Claims, handler: Handler) -> HttpReply | None:
    """Returns the answer that makes the sender retry, or None if every event has been handled."""
    failures = await claims.run(handler)
    for failure in failures:
        log_failure(*failure)
    if busy := claims.in_progress():
        wait = max(math.ceil(busy.retry_after), 1)
        return HttpReply(status=503, headers={"Retry-After": str(wait)})
    if failures:
        _, error = failures[0]
        return error.reply if isinstance(error, FailureReply) else HttpReply(status=500)
    return None


def _sendable(reply: HttpReply) -> HttpReply:
    """Returns a handler's reply without the headers that would break the response."""
    headers = {
        name: value
        for name, value in reply.headers.items()
        if _HEADER_NAME.fullmatch(name) and name.lower() not in _FRAMING
        if _HEADER_VALUE.fullmatch(value)
    }
    return HttpReply(status=reply.status, headers=headers, body=reply.body)


def _refuse(status: int, error: Exception) -> HttpReply:
    """Tells the log what went wrong, and the sender only a status."""
    level = logging.ERROR if status >= 500 else logging.WARNING
    log.log(level, "a delivery was answered %d: %r", status, str(error))
    return HttpReply(status=status)
