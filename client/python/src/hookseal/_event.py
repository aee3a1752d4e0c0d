"""The event that a handler is given, and the errors by which it asks for a retry or for none."""

import json
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import parse_qsl

from hookseal._errors import LeaseLost
from hookseal._headers import CaseInsensitiveDict
from hookseal._request import Seconds, seconds
from hookseal.v1.signature_pb2 import VerifyResponse

_MAX_DELAY = 30 * 24 * 3600


@dataclass(eq=False)
class Event:
    """An event for a handler. One that comes from `once` has no body, headers, URL or method."""

    namespace: str
    id: str
    """The sender's ID for the event, or one that the server derived."""
    attempt: int = 1
    body: bytes = field(default=b"", repr=False)
    """The event's own part of the delivery."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The delivery's headers. Lookups ignore case, and iteration gives names in lower case."""
    url: str = field(default="", repr=False)
    method: str = ""
    verification: VerifyResponse | None = field(default=None, repr=False)
    """The verdict on the delivery. It is None in a worker and in `once`."""
    result: bytes = field(default=b"", repr=False)
    """A handler that returns no reply may set this. Up to 64 KiB is stored for duplicates."""
    envelope_body: bytes = field(default=b"", repr=False)
    """The bytes that `envelope` parses. It is empty unless the delivery had a list of events."""
    type: str = ""
    """Such as "invoice.paid". It is empty if the provider's events have no type."""
    order_key: str = field(default="", repr=False)
    """In a worker, the value of the subscription's `order_by`, or a digest of a long one."""
    replay: int = 0
    """0 for an event as it first arrived, 1 for its first replay from history, and so on."""

    _expires_at: float = field(default=math.inf, init=False, repr=False)
    _overdue: bool = field(default=False, init=False, repr=False)
    _loss_noticed: bool = field(default=False, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.headers, CaseInsensitiveDict):
            self.headers = CaseInsensitiveDict(self.headers)

    def json(self) -> Any:
        """Parses the body as JSON or, from GitHub or Slack, the JSON in a form's `payload`."""
        if self.body.startswith(b"payload="):
            return json.loads(self.form()["payload"])
        return json.loads(self.body)

    def form(self) -> dict[str, str]:
        """Parses a URL-encoded body, such as Twilio's. A repeated field has its last value."""
        if self.headers.get("content-type", "").lower().startswith("multipart/"):
            raise ValueError("the body is multipart: give event.body to a multipart parser")
        return dict(parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True))

    def envelope(self) -> Any:
        """Parses the delivery with its list of events emptied: {"destination": "U1", "events": []}.

        If the delivery had no list of events, this is the same as `json`.
        """
        return json.loads(self.envelope_body) if self.envelope_body else self.json()

    @property
    def lease_lost(self) -> bool:
        """Whether the handler must stop: its lease is lost, or it has passed its `max_run_time`.

        Once this has been true, the attempt counts as failed, even if the handler returns normally.
        """
        self._loss_noticed = self._expired
        return self._loss_noticed

    @property
    def _expired(self) -> bool:
        return self._overdue or time.monotonic() >= self._expires_at

    def check_lease(self) -> None:
        """Raises LeaseLost if `lease_lost` is true. A long handler calls this between its steps."""
        if not self.lease_lost:
            return
        if self._overdue:
            raise LeaseLost("the handler ran for longer than its max_run_time", "LEASE_LOST")
        raise LeaseLost("the lease was lost, or could not be extended in time", "LEASE_LOST")


Handler = Callable[[Event], object]
"""Returning completes the event, and raising releases it. A returned Reply is sent to the sender.
A Reply or an HTTP library's response whose status is not 2xx counts as a failure.
"""


class Permanent(Exception):
    """A failure that no retry will fix: an inbox event goes straight to the dead letters."""


class RetryAfter(Exception):
    """A failure after which an inbox event waits `delay`, up to 30 days, and not its backoff."""

    def __init__(self, delay: Seconds, message: str = "the handler asked to wait") -> None:
        super().__init__(delay, message)
        self.delay = min(max(0, seconds(delay)), _MAX_DELAY)
        self.message = message

    def __str__(self) -> str:
        return self.message


class DownstreamError(Exception):
    """A service that a handler called has failed, and a retry may succeed."""


def check_status(status: int, retry_after: str | None = None) -> None:
    """Raises the error that fits the status from a service that a handler called.

    It raises nothing for 2xx, Permanent for 4xx other than 408 and 429, and otherwise
    an error that is retried, after the time in the Retry-After header if there is one.
    """
    if status // 100 == 2:
        return
    message = f"the downstream service answered {status}"
    if status // 100 == 4 and status not in {408, 429}:
        raise Permanent(message)
    header = (retry_after or "").strip()
    if header.isdecimal():
        raise RetryAfter(float(header), message)
    if date := parsedate_tz(header):
        raise RetryAfter(mktime_tz(date) - time.time(), message)
    raise DownstreamError(message)


def response_status(response: object) -> int | None:
    """Returns the status of a Reply or any HTTP library's response, and None for other values."""
    status = getattr(response, "status_code", None) or getattr(response, "status", None)
    has_headers = hasattr(getattr(response, "headers", None), "items")
    return status if isinstance(status, int) and status >= 100 and has_headers else None


def check_response(response: Any) -> None:
    """Calls check_status for a Reply or any HTTP library's response, and ignores other values."""
    if status := response_status(response):
        headers = response.headers.items()
        delays = (value for name, value in headers if name.lower() == "retry-after")
        check_status(status, next(delays, None))
