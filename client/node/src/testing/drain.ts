// Runs a worker until its inbox is empty.

import type { Client } from "../client.js";
import { now, sleep } from "../clock.js";
import { messageOf } from "../errors.js";
import { PermanentError, RetryAfterError, type Handler, type WebhookEvent } from "../event.js";
import { describe } from "../log.js";
import { checkResponse } from "../reply.js";

/** `worker` must be a client of its own, because this closes it. It throws if no handler has run for `maxIdleMs`. */
export async function drain(
  worker: Client,
  namespace: string,
  handler: Handler,
  maxIdleMs = 60_000,
): Promise<WebhookEvent[]> {
  const handled: WebhookEvent[] = [];
  const failures = new Map<string, Error>();
  let giveUpAt = now() + maxIdleMs;
  const working = worker.work({ namespace, concurrency: 1 }, async (event) => {
    giveUpAt = Infinity;
    const key = JSON.stringify([event.namespace, event.id, event.replay]);
    try {
      checkResponse(await handler(event));
    } catch (cause) {
      const name = describe({ namespace: event.namespace, eventId: event.id });
      failures.set(key, new Error(`${name} is dead: ${messageOf(cause)}`, { cause }));
      throw cause instanceof PermanentError ? cause : new RetryAfterError(1, messageOf(cause), { cause });
    } finally {
      giveUpAt = now() + maxIdleMs;
    }
    failures.delete(key);
    handled.push(event);
  });
  try {
    await Promise.race([working, untilEmpty(worker, namespace, () => giveUpAt)]);
  } finally {
    await worker.close(); // which ends the worker's Pull, or it would wait for up to a second
    await working.catch(() => undefined);
  }
  const [first, ...others] = failures.values();
  if (first) throw others.length > 0 ? new AggregateError([first, ...others], `${failures.size} events are dead`) : first;
  return handled;
}

async function untilEmpty(client: Client, namespace: string, giveUpAt: () => number): Promise<void> {
  while (await hasWork(client, namespace)) {
    if (now() > giveUpAt())
      throw new Error(
        `the inbox ${JSON.stringify(namespace)} is not empty: another worker holds an event, or one is not due yet`,
      );
    await sleep(5);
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
