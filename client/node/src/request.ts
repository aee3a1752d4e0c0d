// Turns what callers give into the API's messages. The encoder makes a string of anything, and
// "undefined" must never pass for a secret or an event ID, so types are checked here.

import { randomUUID } from "node:crypto";
import { isAnyArrayBuffer, isDate } from "node:util/types";

import { kindOf, messageOf, misconfigured } from "./errors.js";
import type { Duration } from "./gen/google/protobuf/duration.js";
import type { PublishRequest } from "./gen/hookseal/v1/inbox.js";
import type { SignRequest, VerifyRequest } from "./gen/hookseal/v1/signature.js";
import { sendableHeaders } from "./headers.js";
import type { Keys, PublishParams, SignParams, VerifyParams } from "./params.js";

export const maxBody = 32 << 20;

export function verifyRequest(params: VerifyParams): VerifyRequest {
  return {
    endpoint: text("endpoint", params.endpoint),
    provider: text("provider", params.provider),
    secrets: texts("secrets", params.secrets),
    options: optionsOf(params),
    headers: sendableHeaders(params.headers),
    body: bodyOf(params.body),
    url: text("url", params.url),
    method: text("method", params.method),
    receivedAt: params.receivedAt,
    tolerance: duration("toleranceMs", params.toleranceMs),
    remoteAddr: text("remoteAddr", params.remoteAddr),
  };
}

export function signRequest(params: SignParams): SignRequest {
  const shared = verifyRequest({ ...params, headers: params.headers ?? {} });
  return { ...shared, signedAt: params.signedAt, eventId: text("eventId", params.eventId) };
}

export function publishRequest(params: PublishParams): PublishRequest {
  return {
    endpoint: text("endpoint", params.endpoint),
    eventType: text("eventType", params.eventType),
    body: bodyOf(bytesOrJson("the body", params.body)),
    eventId: text("eventId", params.eventId) || randomUUID(),
    contentType: text("contentType", params.contentType),
    subscription: text("subscription", params.subscription),
  };
}

/**
 * Fills a generated request. It refuses a field that the request does not have, because ignoring
 * a misspelt `dryRun` or `since` would replay or erase more than was meant.
 */
export function requestOf<Request extends object>(message: { create(): Request }, params: object): Request {
  const request = message.create() as Record<string, unknown>;
  for (const [name, value] of Object.entries(params) as [string, unknown][]) {
    if (!Object.hasOwn(request, name)) throw misconfigured(`there is no parameter ${JSON.stringify(name)}`);
    if (value !== undefined) request[name] = checkedLike(request[name], name, value);
  }
  return request as Request;
}

/** Checks that a value has the type of its field's default. The encoder checks numbers. */
function checkedLike(zero: unknown, name: string, value: unknown): unknown {
  if (typeof zero === "string") return text(name, value);
  if (typeof zero === "boolean") return flag(name, value);
  if (Array.isArray(zero)) return texts(name, value);
  if ((name === "since" || name === "until") && !(isDate(value) && value.getTime() >= 0))
    throw misconfigured(`${name} is ${kindOf(value)}: give a valid Date`);
  return value;
}

export function text(name: string, value: unknown): string {
  if (typeof value === "string") return value;
  if (value === undefined) return "";
  throw misconfigured(`${name} is ${kindOf(value)}: give a string`);
}

export function texts(name: string, values: unknown): string[] {
  if (values === undefined) return [];
  if (!Array.isArray(values)) throw misconfigured(`${name} is ${kindOf(values)}: give an array of strings`);
  return Array.from(values, (value) => text(`one of ${name}`, value));
}

export function flag(name: string, value: unknown = false): boolean {
  if (typeof value !== "boolean") throw misconfigured(`${name} is ${kindOf(value)}: give true or false`);
  return value;
}

export function tokenOrNew(given: string | undefined): string {
  return text("the token", given) || randomUUID();
}

export function positive(name: string, value: number): number {
  if (Number.isFinite(value) && value > 0) return value;
  throw misconfigured(`${name} is ${kindOf(value)}: give a number above 0`);
}

export function duration(name: string, ms: number | undefined): Duration | undefined {
  if (ms === undefined) return undefined;
  if (!Number.isFinite(ms)) throw misconfigured(`${name} is ${kindOf(ms)}: give a number of milliseconds`);
  return { seconds: Math.trunc(ms / 1000), nanos: Math.trunc((ms % 1000) * 1e6) };
}

export function milliseconds(span: Duration | undefined): number {
  return span ? span.seconds * 1000 + span.nanos / 1e6 : 0;
}

export function bytesOf(name: string, value: unknown): Buffer {
  if (Buffer.isBuffer(value)) return value;
  if (typeof value === "string") return Buffer.from(value);
  if (ArrayBuffer.isView(value)) return Buffer.from(value.buffer, value.byteOffset, value.byteLength);
  if (isAnyArrayBuffer(value)) return Buffer.from(value);
  throw misconfigured(
    `${name} is ${kindOf(value)}: give the raw bytes, as a Buffer or a string, and not what a parser made of them`,
  );
}

/** Takes bytes or text as they are, and encodes any other value as JSON. */
export function bytesOrJson(name: string, value: unknown): Buffer {
  const isRaw = typeof value === "string" || ArrayBuffer.isView(value) || isAnyArrayBuffer(value);
  return bytesOf(name, isRaw ? value : jsonOf(name, value));
}

export function jsonOf(name: string, value: unknown): string {
  try {
    const json = JSON.stringify(value) as string | undefined;
    if (json === undefined) throw new Error(`it is ${kindOf(value)}`);
    return json;
  } catch (error) {
    throw misconfigured(`cannot encode ${name} as JSON: ${messageOf(error)}`);
  }
}

function bodyOf(value: unknown): Buffer {
  const body = bytesOf("the body", value);
  if (body.length > maxBody)
    throw misconfigured(`the body is ${body.length} bytes, and the limit is ${maxBody}`, "BODY_TOO_LARGE");
  return body;
}

function optionsOf({ options }: Keys): Record<string, string> {
  if (!options) return {};
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [name, text(`the option ${name}`, value)]));
}
