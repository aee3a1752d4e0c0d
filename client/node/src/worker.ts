import { performance } from "node:perf_hooks";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

import { misconfigured, UnavailableError } from "./errors.js";
import { WebhookEvent, type Handler } from "./event.js";
import type { Event } from "./gen/hookseal/v1/claim.js";
import type { Delivery } from "./gen/hookseal/v1/inbox.js";
import { defaultLeaseMs, Lease, logFailure, type Context } from "./lease.js";
import { checkHandler } from "./once.js";
import type { Leased } from "./params.js";
import { checkResponse, isResponse } from "./reply.js";
import { lastPauseMs } from "./transport.js";

// Short, because a worker that is told to stop lets its Pull return:
// cutting it off could cost the events in its reply an attempt.
const waitMs = 1000;

export interface WorkerOptions extends Leased {
  /** The inbox: by default, a receiver's endpoint. */
  namespace: string;
  /** How many handlers may run at once. Defaults to 8. */
  concurrency?: number | undefined;
  /** Stops the worker gracefully. */
  signal?: AbortSignal | undefined;
}

export async function work(context: Context, options: WorkerOptions, handler: Handler): Promise<void> {
  const { namespace, concurrency = 8, signal } = options;
  const leaseMs = options.leaseMs || defaultLeaseMs;
  checkHandler(handler);
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw misconfigured("the worker's concurrency is not a whole number above 0");

  // An event whose handler has returned frees its slot, so that its completion and the next Pull share a commit.
  let running = 0;
  let settling = 0;
  let changed: (() => void) | undefined;
  const change = () => new Promise<void>((resolve) => (changed = resolve));

  async function start({ event, claimToken }: Delivery, since: number): Promise<void> {
    const stored = event as Event;
    const lease = new Lease(context, stored, claimToken, leaseMs, since);
    let hasSlot = true;
    const freeSlot = (): void => {
      if (!hasSlot) return;
      hasSlot = false;
      running--;
      settling++;
      changed?.();
    };
    running++;
    if (signal?.aborted) {
      await lease.handBack();
    } else {
      const ending = await lease.run(new WebhookEvent(stored, stored, lease), async (event) => {
        try {
          checkDownstream(await handler(event));
        } finally {
          freeSlot();
        }
      });
      if (!ending.handled) logFailure(context.logger, stored, ending.error);
    }
    freeSlot();
    settling--;
    changed?.();
  }

  let away = false;
  try {
    for (;;) {
      while (running === concurrency || settling > concurrency) await change();
      await nextTurn(); // slots come free in groups, and one Pull should fill them all
      if (signal?.aborted) break;
      try {
        const { deliveries } = await context.rpc.pull(
          { namespace, maxEvents: concurrency - running, leaseMs, waitMs },
          { signal },
        );
        const pulled = performance.now(); // the wait hides when the leases began, but it was just before the reply
        for (const delivery of deliveries) {
          // A suspect may crash the process, and take with it whatever is unfinished.
          while (delivery.suspect && settling > 0) await change();
          const finished = start(delivery, pulled);
          if (delivery.suspect) await within(leaseMs, finished);
        }
        away = false;
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        if (!away)
          context.logger.warn(`hookseal: cannot pull events of ${JSON.stringify(namespace)}: ${error.message}`);
        away = true;
        await sleep(lastPauseMs);
      }
    }
  } finally {
    while (running + settling > 0) await change();
  }
}

/** No sender sees a worker's Response, so it is a downstream service's answer. */
function checkDownstream(returned: unknown): void {
  if (isResponse(returned) && returned.body instanceof ReadableStream) returned.body.cancel().catch(() => undefined);
  checkResponse(returned);
}

/** Waits for a promise, but no longer than `ms`. */
async function within(ms: number, promise: Promise<void>): Promise<void> {
  const over = new AbortController();
  await Promise.race([promise, sleep(ms, undefined, { signal: over.signal })]);
  over.abort();
}
