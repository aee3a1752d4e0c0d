import { status } from "@grpc/grpc-js";

import { clearTimeout, now, setTimeout } from "./clock.js";
import { LeaseLostError, messageOf, UnknownEventError } from "./errors.js";
import { PermanentError, RetryAfterError, type Handler, type WebhookEvent } from "./event.js";
import type { HttpReply } from "./gen/hookseal/v1/signature.js";
import { describe } from "./log.js";
import type { Claim, EventKey, Leased, RunLimit } from "./params.js";
import { checkResponse, isResponse, replyOf } from "./reply.js";
import type { Reporter } from "./report.js";
import { positive } from "./request.js";
import type { Rpc } from "./rpc.js";
import type { Logger } from "./settings.js";
import { inSpan, type AttemptSpan } from "./trace.js";

/** The server keeps this much of a failure's message. */
const maxError = 1 << 10;
const extensionRetryMs = 1000;
export const defaultLeaseMs = 60_000;

/** The parts of the client that handling an event needs. */
export interface Context {
  rpc: Rpc;
  reporter: Reporter;
  logger: Logger;
}

/** How long an event may be held. */
export interface Limits {
  leaseMs: number;
  maxRunTimeMs: number;
}

export function limitsOf({ leaseMs, maxRunTimeMs }: Leased & RunLimit): Limits {
  if (maxRunTimeMs && maxRunTimeMs !== Infinity) positive("maxRunTimeMs", maxRunTimeMs);
  return { leaseMs: leaseMs || defaultLeaseMs, maxRunTimeMs: maxRunTimeMs || 3600_000 };
}

/** How an attempt at an event ended. */
export type AttemptResult =
  { handled: true; reply: HttpReply | undefined } | { handled: false; reply?: HttpReply; error: unknown };

/** Keeps a claim alive until `run` or `handBack` has finished with it. */
export class Lease {
  /** The lease of the event that waits for this one's handler, if there is one. */
  next: Lease | undefined;
  /** Once `run` has returned, this resolves when the completion or release needs no more sending. */
  reported: Promise<void> = Promise.resolve();

  readonly #context: Context;
  readonly #claim: Claim;
  readonly #limits: Limits;
  #expiry: number;
  #extensionTimer: NodeJS.Timeout;
  #runTimer: NodeJS.Timeout | undefined;
  #stopped = false;
  // These are made on demand, because they are costly and most events need neither.
  #loss: AbortController | undefined;
  #extension: AbortController | undefined;

  /** The server granted the claim no earlier than `since`, by the clock's `now`. */
  constructor(context: Context, { namespace, eventId }: EventKey, claimToken: string, limits: Limits, since: number) {
    this.#context = context;
    this.#claim = { namespace, eventId, claimToken };
    this.#limits = limits;
    this.#expiry = since + limits.leaseMs;
    this.#extensionTimer = this.#extendAt(since + limits.leaseMs / 3);
  }

  get signal(): AbortSignal {
    return (this.#loss ??= new AbortController()).signal;
  }

  /**
   * Calls the handler, and then starts to complete or release the event. It never throws.
   * For an inbox event, `arrival` is the traceparent in which it arrived.
   */
  run(event: WebhookEvent, handler: Handler, arrival = ""): Promise<AttemptResult> {
    if (now() >= this.#expiry) this.#lose("it expired before the handler could start");
    if (this.#loss?.signal.aborted) {
      this.handBack();
      return Promise.resolve({ handled: false, error: this.signal.reason as unknown });
    }
    return inSpan(event, arrival, (span) => this.#attempt(event, handler, span));
  }

  async #attempt(event: WebhookEvent, handler: Handler, span: AttemptSpan | undefined): Promise<AttemptResult> {
    const { reporter } = this.#context;
    let reply: HttpReply | undefined;
    try {
      const { maxRunTimeMs } = this.#limits;
      if (maxRunTimeMs < Infinity) this.#runTimer = setTimeout(() => this.#abandon(), maxRunTimeMs).unref();
      const returned = await handler(event);
      this.#loss?.signal.throwIfAborted(); // the handler may have stopped early
      if (isResponse(returned)) reply = await replyOf(returned);
      else checkResponse(returned);
      // The sender will retry, and the retry must reach the handler.
      if (reply && reply.status >= 300) throw new Error(`the handler replied ${reply.status}`);
    } catch (error) {
      this.#end();
      this.reported = reporter.release(this.#claim, this.#expiry, {
        error: messageOf(error).slice(0, maxError),
        permanent: error instanceof PermanentError,
        retryAfterMs: error instanceof RetryAfterError ? error.delayMs : undefined,
      });
      span?.fail(error);
      span?.endAfter(this.reported);
      return { handled: false, reply, error };
    }
    this.#end();
    this.reported = reporter.complete(this.#claim, this.#expiry, reply, event.result);
    span?.endAfter(this.reported);
    return { handled: true, reply };
  }

  /** Starts to release the event, at no cost in attempts. */
  handBack(): void {
    this.#end();
    this.reported = this.#context.reporter.release(this.#claim, this.#expiry, { notStarted: true });
  }

  #extendAt(time: number, isRetry = false): NodeJS.Timeout {
    return setTimeout(() => void this.#extend(isRetry), time - now());
  }

  async #extend(isRetry: boolean): Promise<void> {
    const { leaseMs } = this.#limits;
    const asked = now();
    const { signal } = (this.#extension ??= new AbortController());
    // If a blocked event loop has made this late, it can still succeed unless another caller has taken over.
    const timeoutMs = Math.min(Math.max(this.#expiry - asked, isRetry ? 1 : extensionRetryMs), leaseMs / 3);
    try {
      await this.#context.rpc.extendClaim({ ...this.#claim, leaseMs }, { timeoutMs, signal });
      this.#expiry = asked + leaseMs;
      if (!this.#stopped) this.#extensionTimer = this.#extendAt(asked + leaseMs / 3);
    } catch (error) {
      const left = this.#expiry - now();
      if (error instanceof LeaseLostError || error instanceof UnknownEventError || left <= 0)
        this.#lose(messageOf(error));
      if (!this.#stopped) this.#extensionTimer = this.#extendAt(now() + Math.min(extensionRetryMs, left / 2), true);
    }
  }

  /** Lets the lease of a handler that has run for too long expire, along with those of the events that wait for it. */
  #abandon(): void {
    const why = `a handler has exceeded its maximum run time of ${this.#limits.maxRunTimeMs} ms`;
    this.#context.logger.error(new Error(`hookseal: ${describe(this.#claim)} is no longer extended: ${why}`));
    this.#lose(why);
    for (let waiting = this.next; waiting; waiting = waiting.next) waiting.#lose(why);
  }

  #lose(why: string): void {
    if (this.#stopped) return;
    this.#stopExtending();
    (this.#loss ??= new AbortController()).abort(
      new LeaseLostError(`the lease was lost: ${why}`, "LEASE_LOST", status.FAILED_PRECONDITION),
    );
  }

  #stopExtending(): void {
    this.#stopped = true;
    clearTimeout(this.#extensionTimer);
    this.#extension?.abort();
  }

  #end(): void {
    this.#stopExtending();
    clearTimeout(this.#runTimer);
  }
}
