import { VerificationError } from "./errors.js";
import {
  AdminServiceService as admin,
  GetTrafficRequest,
  StatusRequest,
  type BackupResponse,
  type ForgetEventResponse,
  type GetTrafficResponse,
  type ListSetupTokensResponse,
  type ReclaimEventResponse,
  type RewrapEndpointsResponse,
  type StatusResponse,
} from "./gen/hookseal/v1/admin.js";
import type * as claim from "./gen/hookseal/v1/claim.js";
import * as inbox from "./gen/hookseal/v1/inbox.js";
import type { ListProvidersResponse } from "./gen/hookseal/v1/provider.js";
import { VerifyResponse, type SignResponse } from "./gen/hookseal/v1/signature.js";
import { WebhookServiceService as webhooks } from "./gen/hookseal/v1/webhook.js";
import type * as params from "./params.js";
import type { Stub } from "./replicas.js";
import {
  bytesOf,
  duration,
  flag,
  publishRequest,
  requestOf,
  signRequest,
  text,
  texts,
  tokenOrNew,
  verifyRequest,
} from "./request.js";
import { readSettings, type ClientOptions } from "./settings.js";
import { Transport, type CallOptions, type Method } from "./transport.js";

const inboxes = inbox.InboxServiceService;
const noBytes = Buffer.alloc(0);

/** The response to a delivery that is valid. */
export type Verified<Response> = Response & { verification: VerifyResponse };

/** Each RPC of WebhookService, InboxService and AdminService, as a method of the same name. */
export class Rpc {
  protected readonly transport: Transport;

  constructor(address: string | undefined, options: ClientOptions) {
    this.transport = new Transport(readSettings(address, options), options.timeoutMs);
  }

  /** Checks a delivery's signature and timestamp. An invalid one throws a {@link VerificationError}. */
  async verify(delivery: params.VerifyParams, options?: CallOptions): Promise<VerifyResponse> {
    const request = verifyRequest(delivery);
    const verification = await this.transport.batched("verify", webhooks.verify, request, options, request.body);
    return verified({ verification }).verification;
  }

  /** Makes the headers that a sender attaches. */
  async sign(delivery: params.SignParams, options?: CallOptions): Promise<SignResponse> {
    const request = signRequest(delivery);
    return this.transport.batched("sign", webhooks.sign, request, options, request.body);
  }

  /** Gives an event ID to one caller at a time. `once` also runs a handler and completes the event. */
  async claimEvent(event: params.ClaimParams, options?: CallOptions): Promise<claim.ClaimEventResponse> {
    const { namespace, eventId } = keyOf(event);
    const request = {
      namespace,
      eventId,
      ttl: duration("ttlMs", event.ttlMs),
      lease: duration("leaseMs", event.leaseMs),
      claimToken: tokenOrNew(event.claimToken),
    };
    return this.transport.batched("claimEvent", webhooks.claimEvent, request, options);
  }

  /** Verifies a delivery as `verify` does, and claims each of its events. `handle` also runs a handler and completes the events. */
  async receive(delivery: params.ReceiveParams, options?: CallOptions): Promise<Verified<claim.ReceiveResponse>> {
    const request = {
      webhook: verifyRequest(delivery),
      namespace: text("namespace", delivery.namespace),
      ttl: duration("ttlMs", delivery.ttlMs),
      lease: duration("leaseMs", delivery.leaseMs),
      claimToken: tokenOrNew(delivery.claimToken),
    };
    return verified(await this.transport.batched("receive", webhooks.receive, request, options, request.webhook.body));
  }

  /** Keeps a lease alive. */
  async extendClaim(held: params.Claim & params.Leased, options?: CallOptions): Promise<claim.ExtendClaimResponse> {
    const request = { ...claimOf(held), lease: duration("leaseMs", held.leaseMs) };
    return this.transport.batched("extendClaim", webhooks.extendClaim, request, options);
  }

  /** Records that an event was handled. */
  async completeEvent(held: params.CompleteParams, options?: CallOptions): Promise<claim.CompleteEventResponse> {
    const { namespace, eventId, claimToken } = claimOf(held);
    const request = { namespace, eventId, claimToken, result: bytesOf("result", held.result ?? noBytes) };
    return this.transport.batched("completeEvent", webhooks.completeEvent, request, options);
  }

  /** Gives up a claim, so that the event can be tried again. */
  async releaseEvent(held: params.ReleaseParams, options?: CallOptions): Promise<claim.ReleaseEventResponse> {
    const request = {
      ...claimOf(held),
      error: text("error", held.error),
      permanent: flag("permanent", held.permanent),
      retryAfter: duration("retryAfterMs", held.retryAfterMs),
      notStarted: flag("notStarted", held.notStarted),
    };
    return this.transport.batched("releaseEvent", webhooks.releaseEvent, request, options);
  }

  /** Tells what is known of one event. */
  async getEvent(event: params.ReplayKey, options?: CallOptions): Promise<{ event: claim.Event }> {
    return (await this.transport.unary(webhooks.getEvent, replayKeyOf(event), options)) as { event: claim.Event };
  }

  /** Describes every provider that the server can verify. */
  listProviders(options?: CallOptions): Promise<ListProvidersResponse> {
    return this.transport.unary(webhooks.listProviders, {}, options);
  }

  /** Verifies a delivery as `verify` does, and stores its events in the inbox. */
  async enqueue(delivery: params.EnqueueParams, options?: CallOptions): Promise<Verified<inbox.EnqueueResponse>> {
    const request = {
      webhook: verifyRequest(delivery),
      namespace: text("namespace", delivery.namespace),
      ttl: duration("ttlMs", delivery.ttlMs),
      requestToken: tokenOrNew(delivery.requestToken),
    };
    return verified(await this.transport.batched("enqueue", inboxes.enqueue, request, options, request.webhook.body));
  }

  /**
   * Stores an event of your own for the subscriptions of an endpoint that has no provider.
   * If it has no ID, the client makes one up, so that a retry cannot publish it twice.
   */
  async publish(event: params.PublishParams, options?: CallOptions): Promise<{ receipt: inbox.Receipt }> {
    const request = publishRequest(event);
    const response = await this.transport.batched("publish", inboxes.publish, request, options, request.body);
    return response as { receipt: inbox.Receipt };
  }

  /** Claims inbox events that are due. `work` also runs a handler and completes the events. */
  async pull(
    { namespace, maxEvents = 1, leaseMs, waitMs }: params.PullParams,
    options?: CallOptions,
  ): Promise<inbox.PullResponse> {
    const request = {
      namespace: text("namespace", namespace),
      maxEvents,
      lease: duration("leaseMs", leaseMs),
      wait: duration("waitMs", waitMs),
    };
    return this.transport.unary(inboxes.pull, request, options, Math.max(waitMs ?? 0, 0));
  }

  /** Returns a page of an inbox. */
  async listEvents(
    page: params.InNamespace<inbox.ListEventsRequest>,
    options?: CallOptions,
  ): Promise<inbox.ListEventsResponse> {
    return this.transport.unary(inboxes.listEvents, inbox.ListEventsRequest.create(page), options);
  }

  /** Queues dead events again. A call for all of them is not retried. */
  redriveEvents(
    choice: params.InNamespace<inbox.RedriveEventsRequest>,
    options?: CallOptions,
  ): Promise<inbox.RedriveEventsResponse> {
    return this.#callWithSelection(inboxes.redriveEvents, choice, options);
  }

  /** Deletes events unhandled. A call for all of them is not retried. */
  discardEvents(
    choice: params.InNamespace<inbox.DiscardEventsRequest>,
    options?: CallOptions,
  ): Promise<inbox.DiscardEventsResponse> {
    return this.#callWithSelection(inboxes.discardEvents, choice, options);
  }

  /** Tells how full each inbox is, and which event has been running longest. It lists them all unless given a prefix or page size. */
  status(options: Partial<StatusRequest> & CallOptions = {}): Promise<StatusResponse> {
    return this.transport.unary(admin.status, StatusRequest.create(options), options);
  }

  /** Counts each endpoint's accepted, duplicate and rejected deliveries over the last hour or day. */
  async getTraffic(range: params.Optional<GetTrafficRequest> = {}, options?: CallOptions): Promise<GetTrafficResponse> {
    return this.transport.unary(admin.getTraffic, requestOf(GetTrafficRequest, range), options);
  }

  /** Has the server encrypt every stored endpoint with the first key in its key file. */
  rewrapEndpoints(options?: CallOptions): Promise<RewrapEndpointsResponse> {
    return this.transport.unary(admin.rewrapEndpoints, {}, options);
  }

  /** Forgets a completed or released event. It is not retried. */
  async forgetEvent(event: params.EventKey, options?: CallOptions): Promise<ForgetEventResponse> {
    return this.transport.unaryWithoutRetry(admin.forgetEvent, keyOf(event), options);
  }

  /** Takes an event back from a handler that hangs. It is not retried, because a repeat could take it from its next handler. */
  async reclaimEvent(event: params.ReplayKey, options?: CallOptions): Promise<ReclaimEventResponse> {
    return this.transport.unaryWithoutRetry(admin.reclaimEvent, replayKeyOf(event), options);
  }

  /** Returns the unverified secrets that set-up requests have offered to an endpoint, such as Notion's verification token. */
  async listSetupTokens({ endpoint }: { endpoint: string }, options?: CallOptions): Promise<ListSetupTokensResponse> {
    return this.transport.unary(admin.listSetupTokens, { endpoint: text("endpoint", endpoint) }, options);
  }

  /** Yields the parts of a backup, which is whole only if nothing is thrown. It has no deadline and is not retried. */
  backup(): AsyncGenerator<BackupResponse> {
    return this.transport.stream(admin.backup, {});
  }

  /** Makes a generated stub with this client's TLS and token. It has a connection of its own, and no deadline or retries. */
  stub<Service>(Service: Stub<Service>): Service {
    return this.transport.stub(Service);
  }

  async #callWithSelection<Response>(
    method: Method<inbox.RedriveEventsRequest, Response>,
    choice: params.InNamespace<inbox.RedriveEventsRequest>,
    options?: CallOptions,
  ): Promise<Response> {
    const request = {
      namespace: text("namespace", choice.namespace),
      eventIds: texts("eventIds", choice.eventIds),
      all: flag("all", choice.all),
      dryRun: flag("dryRun", choice.dryRun),
      limit: choice.limit ?? 0,
      replay: choice.replay ?? 0,
    };
    return request.all && !request.dryRun
      ? this.transport.unaryWithoutRetry(method, request, options)
      : this.transport.unary(method, request, options);
  }
}

function keyOf({ namespace, eventId }: params.EventKey): params.EventKey {
  return { namespace: text("namespace", namespace), eventId: text("eventId", eventId) };
}

function replayKeyOf(event: params.ReplayKey): claim.GetEventRequest {
  return { ...keyOf(event), replay: event.replay ?? 0 };
}

function claimOf(held: params.Claim): params.Claim {
  const { namespace, eventId } = keyOf(held);
  return { namespace, eventId, claimToken: text("claimToken", held.claimToken) };
}

/** Keeps a caller from mistaking a rejection for success. */
function verified<Response extends { verification: VerifyResponse | undefined }>(
  response: Response,
): Verified<Response> {
  if (!response.verification?.valid) throw new VerificationError(response.verification ?? VerifyResponse.create());
  return response as Verified<Response>;
}
