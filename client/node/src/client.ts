import type { Handler } from "./event.js";
import { receiver, type Receiver, type Route } from "./frameworks.js";
import type { ClaimEventResponse } from "./gen/hookseal/v1/claim.js";
import { answer, bare, replyToOutcomes, type Accept } from "./http.js";
import type { Context } from "./lease.js";
import { checkHandler, handleDelivery, handleId, type Handled } from "./once.js";
import type { ClaimParams, ReceiveParams } from "./params.js";
import { Rpc } from "./rpc.js";
import type { ClientOptions } from "./settings.js";
import { work, type WorkerOptions } from "./worker.js";

/**
 * Talks to a Hookseal server. Share one: calls that wait at the same moment travel in one message.
 * It connects on its first call, and while idle does not keep the process alive.
 */
export class Client extends Rpc {
  readonly #context: Context;

  /** @param address One or more of host:port, with commas between. Defaults to HOOKSEAL_ADDRESS, and then 127.0.0.1:50051. */
  constructor(address?: string, options: ClientOptions = {}) {
    super(address, options);
    this.#context = { rpc: this, logger: options.logger ?? console };
  }

  /**
   * Makes an HTTP route that does as `handle` with each delivery.
   *
   * It answers 200 or the handler's Response; 401 to an invalid delivery; 413 to one over 32 MiB;
   * 500 if the handler failed; and 503 while another caller holds an event, or if Hookseal failed.
   */
  handler(route: Route, handler: Handler): Receiver {
    checkHandler(handler);
    return this.#receiver(async (delivery) => {
      const { verification, outcomes } = await handleDelivery(this.#context, { ...route, ...delivery }, handler);
      return verification.handshake ?? replyToOutcomes(outcomes, this.#context.logger);
    });
  }

  /**
   * Is like `handler`, but stores the events in the inbox for `work`, and answers at once:
   * 202, or 200 to a sender that takes nothing else.
   */
  enqueueHandler(route: Route): Receiver {
    return this.#receiver(async (delivery) => {
      const { verification, httpStatus } = await this.enqueue({ ...route, ...delivery });
      return verification.handshake ?? bare(httpStatus);
    });
  }

  /**
   * Handles an event ID unless it has been handled before: claims it under a lease (60 seconds by
   * default), extends that while the handler runs, and then completes or releases it.
   *
   * It returns the claim if the event has been handled, now or before, and may be acknowledged.
   * Otherwise it throws: the handler's error, or an InProgressError if another caller holds the event.
   */
  async once(event: ClaimParams, handler: Handler): Promise<ClaimEventResponse> {
    const outcome = await handleId(this.#context, event, handler);
    if (!outcome.handled) throw outcome.error;
    return outcome.claim;
  }

  /**
   * Verifies a delivery, and does as `once` with each of its events in order. One that fails does not
   * stop the rest; its error is thrown afterwards, in an AggregateError if there are several.
   */
  async handle(delivery: ReceiveParams, handler: Handler): Promise<Handled> {
    const handled = await handleDelivery(this.#context, delivery, handler);
    const errors = handled.outcomes.flatMap((outcome) => (outcome.handled ? [] : [outcome.error]));
    if (errors.length > 1)
      throw new AggregateError(errors, `${errors.length} of the delivery's events were not handled`);
    if (errors.length === 1) throw errors[0];
    return handled;
  }

  /**
   * Handles the events of an inbox until the signal aborts. It then hands back what has not started,
   * waits for the handlers that run, and returns. It waits out an outage, but throws a MisconfiguredError.
   */
  work(options: WorkerOptions, handler: Handler): Promise<void> {
    return work(this.#context, options, handler);
  }

  #receiver(accept: Accept): Receiver {
    return receiver((request) => answer(request, accept, this.#context.logger));
  }
}
