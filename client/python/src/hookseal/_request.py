"""Turns Python's values into requests that are safe to send."""

import functools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, TypedDict, TypeVar

from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from hookseal._errors import Misconfigured
from hookseal._headers import Headers, sendable

MAX_BODY = 32 << 20

M = TypeVar("M", bound=Message)
Seconds = float | timedelta
Body = bytes | bytearray | memoryview | str


class Scheme(TypedDict, total=False):
    """What to verify or sign with: an endpoint of the server's, or a provider and secrets."""

    endpoint: str
    provider: str
    secrets: Sequence[str]
    options: Mapping[str, str]


class Webhook(Scheme, total=False):
    """A delivery as it arrived, and what to check it with."""

    headers: Headers
    """Any framework's headers, pairs of name and value, or a WSGI environment."""
    body: Body
    url: str
    method: str
    remote_addr: str
    tolerance: Seconds | None


class Route(Scheme, total=False):
    """How to check the deliveries to an HTTP route."""

    namespace: str
    """Defaults to the endpoint's name. Required with a provider and secrets."""
    tolerance: Seconds | None
    ttl: Seconds | None
    lease: Seconds | None
    """Defaults to 60 seconds. An inbox route ignores it."""
    max_run_time: Seconds | None
    """How long a handler may run. Defaults to an hour. An inbox route ignores it."""
    public_url: str | None
    """The URL that the sender calls, if a proxy changes it. The request's query is added."""


class Selection(TypedDict, total=False):
    """Which dead events to redrive or discard, other than by ID."""

    all: bool
    limit: int
    """With `all`: stop after this many."""
    dry_run: bool
    replay: int
    """With IDs: chooses the replay of each that has this number, and not the original."""


def build(kind: type[M], /, **fields: Any) -> M:
    """Makes a message, leaving out the fields that are None."""
    try:
        return kind(**_converted(fields))
    except (TypeError, ValueError, OverflowError) as error:
        raise Misconfigured(f"cannot make a {kind.__name__} of these arguments: {error}") from None


def _converted(fields: dict[str, Any]) -> dict[str, Any]:
    """Converts the fields in place. A message inside another stays a dict, which saves a copy."""
    for name, value in fields.items():
        if value is not None and name in _CONVERTERS:
            fields[name] = _CONVERTERS[name](value)
    return fields


def seconds(value: Seconds) -> float:
    return value.total_seconds() if isinstance(value, timedelta) else value


def body_bytes(body: object) -> bytes:
    if isinstance(body, str):
        body = body.encode(errors="surrogateescape")
    if not isinstance(body, (bytes, bytearray, memoryview)):
        raise Misconfigured(
            f"the body is a {type(body).__name__}: give the raw bytes, before any parser "
            "has seen them, since a signature covers those and no other spelling"
        )
    if len(body) > MAX_BODY:
        message = f"the body is {len(body)} bytes, and the limit is {MAX_BODY}"
        raise Misconfigured(message, "BODY_TOO_LARGE")
    return bytes(body)


def bytes_or_json(body: object) -> bytes:
    """Takes bytes and text as they are, and encodes any other value as JSON."""
    return body_bytes(body if isinstance(body, Body) else _json("body", body))


def definition_text(definition: Mapping[str, Any] | str) -> str:
    return definition if isinstance(definition, str) else _json("definition", dict(definition))


def _json(what: str, value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise Misconfigured(f"cannot encode the {what} as JSON: {error}") from None


@functools.lru_cache(maxsize=64)  # a request copies it, so it can be shared
def _duration(value: Seconds) -> Duration:
    duration = Duration()
    duration.FromTimedelta(value if isinstance(value, timedelta) else timedelta(seconds=value))
    return duration


def _timestamp(value: datetime) -> Timestamp:
    if not isinstance(value, datetime):
        raise TypeError(f"a time must be a datetime, and one is a {type(value).__name__}")
    return Timestamp(seconds=int(value.timestamp()), nanos=value.microsecond * 1000)


def _strings(values: Iterable[str]) -> list[str]:
    # protobuf would take a lone secret for a list of one-letter secrets, which anyone can guess.
    strings = [values] if isinstance(values, (str, bytes)) else list(values)
    for value in strings:
        if not isinstance(value, str):
            kind = type(value).__name__
            raise TypeError(f"a secret, ID or type must be a str, and one is a {kind}")
    return strings


_CONVERTERS: dict[str, Callable[[Any], object]] = {
    "body": body_bytes,
    "definition": definition_text,
    "headers": sendable,
    "webhook": _converted,
    **dict.fromkeys(["secrets", "event_ids", "types"], _strings),
    **dict.fromkeys(["received_at", "signed_at", "since", "until"], _timestamp),
    **dict.fromkeys(["keep_old", "lease", "retry_after", "tolerance", "ttl", "wait"], _duration),
}
