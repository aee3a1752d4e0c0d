import { now, settlesWithin } from "./clock.js";
import { InProgressError } from "./errors.js";
import { WebhookEvent, type Handler, type Payload } from "./event.js";
import { ClaimStatus, type ClaimEventResponse } from "./gen/hookseal/v1/claim.js";
import type { HttpReply, Span, VerifyResponse } from "./gen/hookseal/v1/signature.js";
import { sendableHeaders } from "./headers.js";
import { Lease, limitsOf, type AttemptResult, type Context, type Limits } from "./lease.js";
import type { ClaimParams, ReceiveParams, RunLimit } from "./params.js";
import { storedReply } from "./reply.js";
import { bytesOf, milliseconds } from "./request.js";

/**
 * What became of one event. It counts as handled if it was, now or before. A duplicate has its
 * stored reply, unless `claim.resultOmitted` says that the server left it out of a large response.
 */
export type Outcome = AttemptResult & { claim: ClaimEventResponse };

/** What became of a valid delivery. */
export interface Handled {
  /** The verdict, with the reply to send if the delivery is a handshake. */
  verification: VerifyResponse;
  /** In the order of the delivery's events. */
  outcomes: Outcome[];
  /** The answer that the sender expects when every event is handled and none has a reply. */
  ack: HttpReply | undefined;
}

const noPayload: Payload = { body: Buffer.alloc(0), headers: {}, url: "", method: "" };

export async function handleId(context: Context, params: ClaimParams & RunLimit, handler: Handler): Promise<Outcome> {
  const limits = limitsOf(params);
  const asked = now();
  const claim = await context.rpc.claimEvent({ ...params, leaseMs: limits.leaseMs });
  const [outcome] = await handleClaims(context, [claim], () => noPayload, limits, asked, handler);
  return outcome as Outcome;
}

export async function handleDelivery(
  context: Context,
  params: ReceiveParams & RunLimit,
  handler: Handler,
): Promise<Handled> {
  const limits = limitsOf(params);
  const asked = now();
  const { verification, claims, ack } = await context.rpc.receive(params);
  const whole = bytesOf("the body", params.body);
  const envelope = envelopeOf(whole, verification.eventSpans);
  const headers = sendableHeaders(params.headers);
  const payloadOf = (i: number): Payload => {
    const span = verification.eventSpans[i];
    const body = span ? whole.subarray(span.offset, span.offset + span.length) : whole;
    const type = verification.eventTypes[i];
    return { body, type, envelope, headers, url: params.url ?? "", method: params.method ?? "POST", verification };
  };
  return { verification, ack, outcomes: await handleClaims(context, claims, payloadOf, limits, asked, handler) };
}

/** Runs the claimed events in order. It also extends the leases of those that are waiting. */
async function handleClaims(
  context: Context,
  claims: ClaimEventResponse[],
  payloadOf: (index: number) => Payload,
  limits: Limits,
  since: number,
  handler: Handler,
): Promise<Outcome[]> {
  let previous: Lease | undefined;
  const leases = claims.map((claim) => {
    if (claim.status !== ClaimStatus.CLAIMED) return undefined;
    const lease = new Lease(context, claim, claim.claimToken, limits, since);
    if (previous) previous.next = lease;
    return (previous = lease);
  });
  const outcomes: Outcome[] = [];
  // A sender may be waiting. Once one report is slow, it and the later ones are left to the background.
  let waitForReports = true;
  for (const [i, claim] of claims.entries()) {
    const lease = leases[i];
    if (lease) {
      outcomes.push({ claim, ...(await lease.run(new WebhookEvent(claim, payloadOf(i), lease), handler)) });
      waitForReports &&= await settlesWithin(context.reporter.maxWaitMs, lease.reported);
    } else if (claim.status === ClaimStatus.DUPLICATE) {
      outcomes.push({ claim, handled: true, reply: storedReply(claim.result) });
    } else {
      outcomes.push({ claim, handled: false, error: new InProgressError(milliseconds(claim.retryAfter)) });
    }
  }
  return outcomes;
}

/** Returns a body of many events without those events, and undefined for any other body. */
function envelopeOf(body: Buffer, spans: Span[]): Buffer | undefined {
  const [first, last] = [spans[0], spans.at(-1)];
  if (!first || !last) return undefined;
  return Buffer.concat([body.subarray(0, first.offset), body.subarray(last.offset + last.length)]);
}
