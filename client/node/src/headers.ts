// Picks what may be sent of a request's headers.

import { isUtf8 } from "node:buffer";

import { kindOf, misconfigured } from "./errors.js";
import type { HeadersLike } from "./params.js";

/** Cookies, which no provider signs, and HTTP/2's pseudo-headers. */
const omittedHeader = /^(?::|(?:http_)?cookie$)/i;

export function sendableHeaders(given: HeadersLike): Record<string, string> {
  if (typeof given !== "object" || (given as unknown) === null) {
    throw misconfigured(`headers is ${kindOf(given)}: give the request's headers`);
  }
  const headers: Record<string, string> = {};
  for (const [name, raw] of Symbol.iterator in given ? given : Object.entries(given)) {
    if (raw === undefined || omittedHeader.test(name)) continue;
    const value = headerText(Array.isArray(raw) ? raw.join(", ") : String(raw));
    if (value === undefined) continue;
    headers[name] = Object.hasOwn(headers, name) ? `${String(headers[name])}, ${value}` : value;
  }
  return headers;
}

/** Node and fetch give a header as one character for each byte. */
function headerText(value: string): string | undefined {
  if (!/[\x80-\xff]/.test(value) || /[\u0100-\uffff]/.test(value)) return value;
  const bytes = Buffer.from(value, "latin1");
  return isUtf8(bytes) ? bytes.toString() : undefined;
}
