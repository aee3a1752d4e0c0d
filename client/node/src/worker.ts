import { now, setImmediate, settlesWithin, sleep } from "./clock.js";
import { misconfigured, UnavailableError } from "./errors.js";
import { WebhookEvent, type Handler } from "./event.js";
import type { Event } from "./gen/hookseal/v1/claim.js";
import type { Delivery } from "./gen/hookseal/v1/inbox.js";
import { Lease, limitsOf, type Context } from "./lease.js";
import { logFailure } from "./log.js";
import type { Leased, RunLimit } from "./params.js";
import { checkResponse, isResponse } from "./reply.js";
import { maxRetryPauseMs } from "./retry.js";

// Short, because a worker that is told to stop lets its Pull return:
// cutting it off could cost the events in its reply an attempt.
const waitMs = 1000;

export interface WorkerOptions extends Leased, RunLimit {
  /**
   * The inbox: an endpoint's name, or a subscription's, such as "billing/ledger".
   * "shops/*" takes in turn from every inbox under "shops/".
   */
  namespace: string;
  /** How many handlers may run at once. Defaults to 8. */
  concurrency?: number | undefined;
  /** Stops the worker gracefully. */
  signal?: AbortSignal | undefined;
}

export async function work(context: Context, options: WorkerOptions, handler: Handler): Promise<void> {
  const { namespace, concurrency = 8, signal } = options;
  const limits = limitsOf(options);
  const { leaseMs } = limits;
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw misconfigured("the worker's concurrency is not a whole number above 0");

  // An event whose handler has returned frees its slot, so that its completion and the next Pull share a commit.
  let running = 0; // handlers
  let reporting = 0; // completions and releases that are being sent
  let changed: (() => void) | undefined;
  const change = () => new Promise<void>((resolve) => (changed = resolve));
  const checkedHandler: Handler = async (event) => checkDownstream(await handler(event));

  async function start({ event, claimToken }: Delivery, since: number): Promise<void> {
    const stored = event as Event;
    const lease = new Lease(context, stored, claimToken, limits, since);
    running++;
    if (signal?.aborted) {
      lease.handBack();
    } else {
      const result = await lease.run(new WebhookEvent(stored, stored, lease), checkedHandler, stored.traceparent);
      if (!result.handled) logFailure(context.logger, stored, result.error);
    }
    running--;
    reporting++;
    changed?.();
    await lease.reported;
    reporting--;
    changed?.();
  }

  let unavailable = false;
  try {
    for (;;) {
      while (running === concurrency || reporting > concurrency) await change();
      await new Promise((resolve) => setImmediate(resolve)); // slots come free in groups, and one Pull should fill them all
      if (signal?.aborted) break;
      try {
        const { deliveries } = await context.rpc.pull(
          { namespace, maxEvents: concurrency - running, leaseMs, waitMs },
          { signal },
        );
        const pulled = now(); // Pull may have waited, but the leases began just before its reply
        for (const delivery of deliveries) {
          // A suspect may crash the process, which would lose the completions in flight.
          while (delivery.suspect && reporting > 0) await change();
          const finished = start(delivery, pulled);
          if (delivery.suspect) await settlesWithin(leaseMs, finished);
        }
        unavailable = false;
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        if (!unavailable)
          context.logger.warn(`hookseal: cannot pull events of ${JSON.stringify(namespace)}: ${error.message}`);
        unavailable = true;
        await sleep(maxRetryPauseMs);
      }
    }
  } finally {
    while (running + reporting > 0) await change();
  }
}

/** No sender sees a worker's Response, so it is a downstream service's answer. */
function checkDownstream(returned: unknown): void {
  if (isResponse(returned) && returned.body instanceof ReadableStream) returned.body.cancel().catch(() => undefined);
  checkResponse(returned);
}
