// What an HTTP route does with a delivery: handle its events, or enqueue them.

import { misconfigured } from "./errors.js";
import type { Handler } from "./event.js";
import { ClaimStatus } from "./gen/hookseal/v1/claim.js";
import type { HttpReply } from "./gen/hookseal/v1/signature.js";
import { emptyReply, replyToUnhandled, type Accept } from "./http.js";
import { defaultLeaseMs, limitsOf, type Context } from "./lease.js";
import { handleDelivery, type Outcome } from "./once.js";
import type { Delivery, EventKey, Keys, Leased, Memory, RunLimit } from "./params.js";
import { storedReply, withJsonReply } from "./reply.js";
import { text } from "./request.js";
import type { Rpc } from "./rpc.js";

/** How to check the deliveries to an HTTP route. The inbox has no use for `leaseMs` or `maxRunTimeMs`. */
export interface Route extends Keys, Memory, Leased, RunLimit, Pick<Delivery, "toleranceMs"> {
  /**
   * The URL that the sender calls, for providers that sign it. Set it if a proxy or the framework
   * changes the scheme, host or path, as Next.js does. The request's query replaces any that it has.
   */
  publicUrl?: string | undefined;
}

export function handling(context: Context, route: Route, handler: Handler): Accept {
  limitsOf(route); // so that a bad limit fails now, and not at the first delivery
  const paramsOf = withRoute(route);
  const replying = withJsonReply(handler, context.logger);
  return async (delivery) => {
    const { verification, outcomes, ack } = await handleDelivery(context, paramsOf(delivery), replying);
    return (
      verification.handshake ??
      replyToUnhandled(outcomes, context.logger) ??
      (await firstReply(context.rpc, outcomes)) ??
      ack ??
      emptyReply(200)
    );
  };
}

export function enqueuing(rpc: Rpc, route: Route): Accept {
  const paramsOf = withRoute(route);
  return async (delivery) => {
    const { verification, ack } = await rpc.enqueue(paramsOf(delivery));
    return verification.handshake ?? ack ?? emptyReply(200);
  };
}

/** Returns a function that adds the route's settings to a delivery. */
function withRoute(route: Route): (delivery: Delivery) => Route & Delivery {
  const publicUrl = text("publicUrl", route.publicUrl).trim();
  if (publicUrl && !(/^https?:\/\//i.test(publicUrl) && URL.canParse(publicUrl)))
    throw misconfigured("publicUrl is not a whole URL: write it as in https://example.com/webhooks");
  return (delivery) => ({
    ...route,
    ...delivery,
    url: publicUrl ? withQueryOf(delivery.url, publicUrl) : delivery.url,
  });
}

/** This works on the text, because the URL class would re-encode what the sender signed. */
function withQueryOf(requestUrl: string | undefined, publicUrl: string): string {
  const query = /\?.*/.exec(requestUrl ?? "")?.[0];
  return query ? publicUrl.replace(/[?#].*/, "") + query : publicUrl;
}

/** Returns the first reply that a handler gave, now or before. */
async function firstReply(rpc: Rpc, outcomes: Outcome[]): Promise<HttpReply | undefined> {
  for (const { reply, claim } of outcomes) {
    const found = claim.resultOmitted ? await fetchReply(rpc, claim) : reply;
    if (found) return found;
  }
  return undefined;
}

/** Gets a stored reply that the server left out of a large response. */
async function fetchReply(rpc: Rpc, { namespace, eventId }: EventKey): Promise<HttpReply | undefined> {
  // The ID may have been forgotten since. With a lease, claiming it does not mark it as handled, and it can be handed back.
  const { status, claimToken, result } = await rpc.claimEvent({ namespace, eventId, leaseMs: defaultLeaseMs });
  if (status === ClaimStatus.CLAIMED) await rpc.releaseEvent({ namespace, eventId, claimToken, notStarted: true });
  return storedReply(result);
}
