// Runs a worker until its inbox is empty.

import type { Client } from "../client.js";
import { clearTimeout, now, setTimeout } from "../clock.js";
import { messageOf } from "../errors.js";
import { PermanentError, RetryAfterError, type Handler, type WebhookEvent } from "../event.js";
import { describe } from "../log.js";
import { checkResponse } from "../reply.js";

/** It throws if no handler has run for `maxIdleMs`. */
export async function drain(
  client: Client,
  namespace: string,
  handler: Handler,
  maxIdleMs = 60_000,
): Promise<WebhookEvent[]> {
  const handled: WebhookEvent[] = [];
  const failures = new Map<string, Error>();
  let idleSince = now();
  const attempt = async (event: WebhookEvent): Promise<void> => {
    const key = JSON.stringify([event.namespace, event.id, event.replay]);
    try {
      checkResponse(await handler(event));
    } catch (cause) {
      const name = describe({ namespace: event.namespace, eventId: event.id });
      failures.set(key, new Error(`${name} is dead: ${messageOf(cause)}`, { cause }));
      throw cause instanceof PermanentError ? cause : new RetryAfterError(1, messageOf(cause), { cause });
    } finally {
      idleSince = now();
    }
    failures.delete(key);
    handled.push(event);
  };
  while (await hasWork(client, namespace)) {
    if (now() - idleSince > maxIdleMs) {
      const cause = "another worker holds an event, or one is not due yet";
      throw new Error(`the inbox ${JSON.stringify(namespace)} is not empty: ${cause}`);
    }
    await handleOne(client, namespace, attempt);
  }
  const [first, ...others] = failures.values();
  if (first) throw others.length > 0 ? new AggregateError([first, ...others], `${failures.size} events are dead`) : first;
  return handled;
}

/**
 * Runs a worker until it has handled one event, or has waited a second for one. A worker that
 * ran on would have a Pull open at the end, and a cancelled Pull can still take the test's next event.
 */
async function handleOne(client: Client, namespace: string, handler: Handler): Promise<void> {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), 1000);
  try {
    await client.work({ namespace, concurrency: 1, signal: stop.signal }, (event) => {
      stop.abort();
      return handler(event);
    });
  } finally {
    clearTimeout(timer);
  }
}

/** Whether an inbox that a worker on the namespace serves holds an event that it will get. */
async function hasWork(client: Client, namespace: string): Promise<boolean> {
  const prefix = namespace.replace(/\*$/, "");
  const { namespaces } = await client.status({ prefix });
  return namespaces.some((inbox) => {
    const served = inbox.namespace === namespace || (prefix !== namespace && !inbox.pushed);
    const pending = inbox.queued + inbox.processing > 0 || (inbox.waiting > 0 && inbox.blockedKeyCount === 0);
    return served && pending && !inbox.pause;
  });
}
