// Makes the deliveries and events that tests send to an application.

import type { Client } from "../client.js";
import { WebhookEvent } from "../event.js";
import type { Bytes, Optional, SignParams } from "../params.js";
import { sendableHeaders } from "../headers.js";
import { bytesOrJson } from "../request.js";

/** Bytes or text are sent as they are, URLSearchParams as a form, and any other value as JSON. */
type Body = Bytes | URLSearchParams | object;

export type DeliveryParams = Omit<SignParams, "body"> & { body: Body };

/** A signed request. It fits `fetch(url, delivery)`, `new Request(url, delivery)` and Fastify's `inject`. */
export interface Delivery {
  method: string;
  headers: Record<string, string>;
  /** Text, unless the body was given as bytes. */
  body: string | Buffer<ArrayBuffer>;
}

export async function signedDelivery(client: Client, params: DeliveryParams): Promise<Delivery> {
  const { body, headers } = requestOf(params);
  const method = params.method ?? "POST";
  const signed = await client.sign({ ...params, body, headers, method });
  const sent = signed.body.length > 0 ? signed.body : body; // some schemes carry their signature in the body
  const asBytes = ArrayBuffer.isView(params.body) || params.body instanceof ArrayBuffer;
  return {
    method,
    headers: { ...headers, ...Object.fromEntries(new Headers(signed.headers)) },
    body: asBytes ? Buffer.from(sent) : sent.toString(),
  };
}

export type EventParams = Optional<
  Pick<WebhookEvent, "id" | "type" | "namespace" | "attempt" | "replay" | "orderKey" | "url" | "method" | "signal"> &
    Pick<DeliveryParams, "body" | "headers"> & { envelope: Body }
>;

/** Makes an event for calling a handler directly, with no server. */
export function testEvent(params: EventParams = {}): WebhookEvent {
  const { namespace = "test", id = "evt_test", attempt = 1, signal = new AbortController().signal } = params;
  const payload = {
    ...params,
    ...requestOf({ body: params.body ?? {}, headers: params.headers }),
    envelope: params.envelope === undefined ? undefined : bytesOrJson("the envelope", params.envelope),
    url: params.url ?? "http://localhost/",
    method: params.method ?? "POST",
  };
  return new WebhookEvent({ namespace, eventId: id, attempt }, payload, { signal });
}

function requestOf({ body, headers = {} }: Pick<DeliveryParams, "body" | "headers">): {
  body: Buffer;
  headers: Record<string, string>;
} {
  const isForm = body instanceof URLSearchParams;
  return {
    body: bytesOrJson("the body", isForm ? body.toString() : body),
    headers: {
      "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json",
      ...Object.fromEntries(new Headers(sendableHeaders(headers))),
    },
  };
}
