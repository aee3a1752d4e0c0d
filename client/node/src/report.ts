import { now, sleep } from "./clock.js";
import { messageOf, UnavailableError } from "./errors.js";
import { HttpReply } from "./gen/hookseal/v1/signature.js";
import { describe } from "./log.js";
import type { Bytes, Claim, ReleaseParams } from "./params.js";
import { bytesOf } from "./request.js";
import { maxRetryPauseMs } from "./retry.js";
import type { Rpc } from "./rpc.js";
import type { Logger } from "./settings.js";

/** The server's limit. */
const maxResult = 64 << 10;

/**
 * Tells the server how attempts ended. A completion or release is repeated until the server accepts
 * or refuses it, or until `expiry`, when the lease ends. A failure is logged, and never thrown.
 */
export class Reporter {
  /** The completions and releases that are still being sent. */
  readonly pending = new Set<Promise<void>>();

  constructor(
    private readonly rpc: Rpc,
    private readonly logger: Logger,
    /** How long a sender's answer may wait for a report. */
    readonly maxWaitMs: number,
  ) {}

  complete(claim: Claim, expiry: number, reply: HttpReply | undefined, result: Bytes | undefined): Promise<void> {
    const { namespace, eventId, claimToken } = claim;
    const request = { namespace, eventId, claimToken, result: this.#storable(claim, reply, result) };
    return this.#send(claim, expiry, "was handled, but could not be completed", () => this.rpc.completeEvent(request));
  }

  release(claim: Claim, expiry: number, why: Omit<ReleaseParams, keyof Claim>): Promise<void> {
    const warning = "could not be released, and will wait for its lease to expire";
    return this.#send(claim, expiry, warning, () => this.rpc.releaseEvent({ ...claim, ...why }));
  }

  #send(claim: Claim, expiry: number, warning: string, call: () => Promise<unknown>): Promise<void> {
    const sending: Promise<void> = repeatUntil(expiry, call).then(
      () => void this.pending.delete(sending),
      (error: unknown) => {
        this.pending.delete(sending);
        this.#warn(claim, warning, error);
      },
    );
    this.pending.add(sending);
    return sending;
  }

  /** Leaves out a result that the server would refuse, since the event would then be handled again. */
  #storable(claim: Claim, reply: HttpReply | undefined, result: Bytes | undefined): Buffer | undefined {
    if (!reply && result === undefined) return undefined;
    try {
      const bytes = bytesOf("event.result", reply ? HttpReply.encode(reply).finish() : result);
      if (bytes.length > maxResult) throw new Error(`it is ${bytes.length} bytes, and the limit is ${maxResult}`);
      return bytes;
    } catch (error) {
      this.#warn(claim, "has a result that a duplicate will not get", error);
      return undefined;
    }
  }

  #warn(claim: Claim, what: string, error: unknown): void {
    this.logger.warn(`hookseal: ${describe(claim)} ${what}: ${messageOf(error)}`);
  }
}

/** The first call is made even after the expiry, because the server accepts it unless another caller has taken over. */
async function repeatUntil(expiry: number, call: () => Promise<unknown>): Promise<unknown> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof UnavailableError) || now() >= expiry) throw error;
    }
    await sleep(maxRetryPauseMs);
  }
}
