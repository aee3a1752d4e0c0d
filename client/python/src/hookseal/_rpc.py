"""One method for each RPC of the webhook, inbox and admin services.

The comments in the .proto files describe their fields.
"""

import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import IO, Any

from typing_extensions import Unpack

from hookseal._caller import Caller
from hookseal._errors import VerificationError
from hookseal._headers import Headers
from hookseal._reports import Reporter
from hookseal._request import (
    Body,
    M,
    Scheme,
    Seconds,
    Selection,
    Webhook,
    build,
    bytes_or_json,
    seconds,
)
from hookseal._runtime import Method
from hookseal.v1 import admin_pb2 as admin
from hookseal.v1 import claim_pb2 as claim
from hookseal.v1 import inbox_pb2 as inbox
from hookseal.v1 import provider_pb2 as provider
from hookseal.v1 import signature_pb2 as signature


def method_of(service: str, response: type[M], batch_field: str = "") -> Method[M]:
    name = response.__name__.removesuffix("Response")
    return Method(f"/hookseal.v1.{service}Service/{name}", response, batch_field)


VERIFY = method_of("Webhook", signature.VerifyResponse, "verify")
SIGN = method_of("Webhook", signature.SignResponse, "sign")
CLAIM = method_of("Webhook", claim.ClaimEventResponse, "claim_event")
RECEIVE = method_of("Webhook", claim.ReceiveResponse, "receive")
EXTEND = method_of("Webhook", claim.ExtendClaimResponse, "extend_claim")
COMPLETE = method_of("Webhook", claim.CompleteEventResponse, "complete_event")
RELEASE = method_of("Webhook", claim.ReleaseEventResponse, "release_event")
GET = method_of("Webhook", claim.GetEventResponse)
PROVIDERS = method_of("Webhook", provider.ListProvidersResponse)
ENQUEUE = method_of("Inbox", inbox.EnqueueResponse, "enqueue")
PUBLISH = method_of("Inbox", inbox.PublishResponse, "publish")
PULL = method_of("Inbox", inbox.PullResponse)
LIST = method_of("Inbox", inbox.ListEventsResponse)
REDRIVE = method_of("Inbox", inbox.RedriveEventsResponse)
DISCARD = method_of("Inbox", inbox.DiscardEventsResponse)
STATUS = method_of("Admin", admin.StatusResponse)
TRAFFIC = method_of("Admin", admin.GetTrafficResponse)
REWRAP = method_of("Admin", admin.RewrapEndpointsResponse)
BACKUP = method_of("Admin", admin.BackupResponse)
FORGET = method_of("Admin", admin.ForgetEventResponse)
RECLAIM = method_of("Admin", admin.ReclaimEventResponse)
SETUP_TOKENS = method_of("Admin", admin.ListSetupTokensResponse)


class Rpcs:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._reporter = Reporter(caller)

    async def close(self) -> None:
        """Waits for pending completions and releases, and closes the connections.

        A later call opens new ones.
        """
        await self._reporter.flush()
        await self._caller.runtime.close()

    async def verify(
        self, *, received_at: datetime | None = None, **webhook: Unpack[Webhook]
    ) -> signature.VerifyResponse:
        """Checks a delivery, and raises VerificationError unless it is valid. Stores nothing."""
        request = build(signature.VerifyRequest, received_at=received_at, **webhook)
        return _valid(await self._caller.call(VERIFY, request))

    async def sign(
        self,
        *,
        body: Body,
        event_id: str = "",
        headers: Headers = (),
        url: str = "",
        method: str = "",
        signed_at: datetime | None = None,
        **scheme: Unpack[Scheme],
    ) -> signature.SignResponse:
        """Makes the headers that a sender attaches. A retry must repeat the `event_id`."""
        request = build(
            signature.SignRequest,
            body=body,
            event_id=event_id,
            headers=headers,
            url=url,
            method=method,
            signed_at=signed_at,
            **scheme,
        )
        return await self._caller.call(SIGN, request)

    async def claim_event(
        self,
        namespace: str,
        event_id: str,
        *,
        ttl: Seconds | None = None,
        lease: Seconds | None = None,
        claim_token: str = "",
    ) -> claim.ClaimEventResponse:
        """Gives an event ID to one caller at a time. Without a `lease` the claim is final."""
        key = _key(namespace, event_id, token_or_random(claim_token))
        request = build(claim.ClaimEventRequest, ttl=ttl, lease=lease, **key)
        return await self._caller.call(CLAIM, request)

    async def receive(
        self,
        *,
        namespace: str = "",
        ttl: Seconds | None = None,
        lease: Seconds | None = None,
        claim_token: str = "",
        **webhook: Unpack[Webhook],
    ) -> claim.ReceiveResponse:
        """Verifies a delivery, then claims each of its events under a lease."""
        request = build(
            claim.ReceiveRequest,
            webhook=webhook,
            namespace=namespace,
            ttl=ttl,
            lease=lease,
            claim_token=token_or_random(claim_token),
        )
        response = await self._caller.call(RECEIVE, request)
        _valid(response.verification)
        return response

    async def extend_claim(
        self, namespace: str, event_id: str, claim_token: str, *, lease: Seconds | None = None
    ) -> claim.ExtendClaimResponse:
        """Keeps a lease alive, or raises LeaseLost."""
        key = _key(namespace, event_id, claim_token)
        return await self._caller.call(EXTEND, build(claim.ExtendClaimRequest, lease=lease, **key))

    async def complete_event(
        self, namespace: str, event_id: str, claim_token: str, *, result: bytes = b""
    ) -> claim.CompleteEventResponse:
        """Records that an event was handled. Later copies are DUPLICATE, and get `result`."""
        key = _key(namespace, event_id, claim_token)
        request = build(claim.CompleteEventRequest, result=result, **key)
        return await self._caller.call(COMPLETE, request)

    async def release_event(
        self,
        namespace: str,
        event_id: str,
        claim_token: str,
        *,
        error: str = "",
        permanent: bool = False,
        retry_after: Seconds | None = None,
        not_started: bool = False,
    ) -> claim.ReleaseEventResponse:
        """Gives up a claim, so that the event can be tried again."""
        request = build(
            claim.ReleaseEventRequest,
            error=error,
            permanent=permanent,
            retry_after=retry_after,
            not_started=not_started,
            **_key(namespace, event_id, claim_token),
        )
        return await self._caller.call(RELEASE, request)

    async def get_event(
        self, namespace: str, event_id: str, *, replay: int = 0
    ) -> claim.GetEventResponse:
        """Tells what is known of an event, or raises UnknownEvent."""
        request = build(
            claim.GetEventRequest, namespace=namespace, event_id=event_id, replay=replay
        )
        return await self._caller.call(GET, request)

    async def list_providers(self) -> provider.ListProvidersResponse:
        """Describes every provider that the server can verify."""
        return await self._caller.call(PROVIDERS, provider.ListProvidersRequest())

    async def enqueue(
        self,
        *,
        namespace: str = "",
        ttl: Seconds | None = None,
        request_token: str = "",
        **webhook: Unpack[Webhook],
    ) -> inbox.EnqueueResponse:
        """Verifies a delivery, then stores its events in the inbox."""
        request = build(
            inbox.EnqueueRequest,
            request_token=token_or_random(request_token),
            ttl=ttl,
            namespace=namespace,
            webhook=webhook,
        )
        response = await self._caller.call(ENQUEUE, request)
        _valid(response.verification)
        return response

    async def publish(
        self,
        endpoint: str,
        event_type: str,
        body: object,
        *,
        event_id: str = "",
        content_type: str = "",
        subscription: str = "",
    ) -> inbox.PublishResponse:
        """Stores an event of your own for the subscriptions of an endpoint that has no provider.

        A body that is neither bytes nor text is sent as JSON. Without an `event_id`
        the client makes one up, so that a retry cannot publish the event twice.
        """
        request = build(
            inbox.PublishRequest,
            endpoint=endpoint,
            event_type=event_type,
            body=bytes_or_json(body),
            event_id=token_or_random(event_id),
            content_type=content_type,
            subscription=subscription,
        )
        return await self._caller.call(PUBLISH, request)

    async def pull(
        self,
        namespace: str,
        *,
        max_events: int = 1,
        lease: Seconds | None = None,
        wait: Seconds = 0,
    ) -> inbox.PullResponse:
        """Claims inbox events that are due, waiting up to `wait` for the first."""
        request = build(
            inbox.PullRequest, namespace=namespace, max_events=max_events, lease=lease, wait=wait
        )
        return await self._caller.call(PULL, request, wait=max(seconds(wait), 0))

    async def list_events(
        self,
        namespace: str,
        *,
        state: claim.EventState = claim.EVENT_STATE_UNSPECIFIED,
        page_size: int = 0,
        page_token: str = "",
        omit_payload: bool = False,
    ) -> inbox.ListEventsResponse:
        """Returns a page of an inbox, claiming nothing."""
        request = build(
            inbox.ListEventsRequest,
            namespace=namespace,
            state=state,
            page_size=page_size,
            page_token=page_token,
            omit_payload=omit_payload,
        )
        return await self._caller.call(LIST, request)

    async def redrive_events(
        self, namespace: str, event_ids: Sequence[str] = (), **selection: Unpack[Selection]
    ) -> inbox.RedriveEventsResponse:
        """Queues dead events again, each with a full set of attempts."""
        return await self._change(
            REDRIVE, inbox.RedriveEventsRequest, namespace, event_ids, selection
        )

    async def discard_events(
        self, namespace: str, event_ids: Sequence[str] = (), **selection: Unpack[Selection]
    ) -> inbox.DiscardEventsResponse:
        """Deletes inbox events unhandled, and forgets their IDs."""
        return await self._change(
            DISCARD, inbox.DiscardEventsRequest, namespace, event_ids, selection
        )

    async def status(
        self,
        prefix: str = "",
        *,
        order: admin.StatusOrder = admin.STATUS_ORDER_UNSPECIFIED,
        page_size: int = 0,
        page_token: str = "",
    ) -> admin.StatusResponse:
        """Tells how full each inbox is, and which of its events has been running longest."""
        request = build(
            admin.StatusRequest,
            prefix=prefix,
            order=order,
            page_size=page_size,
            page_token=page_token,
        )
        return await self._caller.call(STATUS, request)

    async def get_traffic(
        self, endpoint: str = "", *, day: bool = False, limit: int = 0
    ) -> admin.GetTrafficResponse:
        """Counts accepted, duplicate and rejected deliveries over the last hour or day."""
        request = build(admin.GetTrafficRequest, endpoint=endpoint, day=day, limit=limit)
        return await self._caller.call(TRAFFIC, request)

    async def rewrap_endpoints(self) -> admin.RewrapEndpointsResponse:
        """Has the server encrypt every stored endpoint with the first key in its key file."""
        return await self._caller.call(REWRAP, admin.RewrapEndpointsRequest())

    async def backup(self, file: IO[bytes]) -> int:
        """Writes a backup of every claim and inbox event, and returns how many it holds."""
        events = 0
        async for part in self._caller.stream(BACKUP, admin.BackupRequest()):
            file.write(part.data)
            events = part.events
        return events

    async def forget_event(self, namespace: str, event_id: str) -> admin.ForgetEventResponse:
        """Forgets a completed or released event, so that it can be delivered again."""
        request = build(admin.ForgetEventRequest, namespace=namespace, event_id=event_id)
        return await self._caller.call_without_retry(FORGET, request)

    async def reclaim_event(
        self, namespace: str, event_id: str, *, replay: int = 0
    ) -> admin.ReclaimEventResponse:
        """Takes an event back from a handler that hangs, or raises LeaseLost if none holds it."""
        request = build(
            admin.ReclaimEventRequest, namespace=namespace, event_id=event_id, replay=replay
        )
        return await self._caller.call_without_retry(RECLAIM, request)

    async def list_setup_tokens(self, endpoint: str) -> admin.ListSetupTokensResponse:
        """Lists the unverified secrets that set-up requests, such as Notion's, have offered."""
        request = build(admin.ListSetupTokensRequest, endpoint=endpoint)
        return await self._caller.call(SETUP_TOKENS, request)

    async def _change(
        self, method: Method[M], kind: Any, namespace: str, ids: Sequence[str], selection: Selection
    ) -> M:
        request = build(kind, namespace=namespace, event_ids=ids, **selection)
        if request.all and not request.dry_run:
            return await self._caller.call_without_retry(method, request)
        return await self._caller.call(method, request)


def _key(namespace: str, event_id: str, claim_token: str) -> Mapping[str, str]:
    return {"namespace": namespace, "event_id": event_id, "claim_token": claim_token}


def token_or_random(given: str) -> str:
    return given or os.urandom(16).hex()


def _valid(verdict: signature.VerifyResponse) -> signature.VerifyResponse:
    if not verdict.valid:
        raise VerificationError(verdict)
    return verdict
