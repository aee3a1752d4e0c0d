import { status } from "@grpc/grpc-js";

import { sleep, unblockedNow } from "./clock.js";
import { isTransient, UnavailableError } from "./errors.js";

// The pause between attempts doubles from the minimum to the maximum.
const minRetryPauseMs = 4;
export const maxRetryPauseMs = 250;

/** Repeats an attempt while its failure is transient and there is time, unless the signal aborts. */
export async function retry<T>(deadline: number, signal: AbortSignal | undefined, attempt: () => Promise<T>): Promise<T> {
  let cause: UnavailableError | undefined;
  for (let pause = minRetryPauseMs; ; pause = Math.min(2 * pause, maxRetryPauseMs)) {
    try {
      return await attempt();
    } catch (error) {
      // An earlier failure says more than that time ran out.
      if (error instanceof UnavailableError && error.code === status.DEADLINE_EXCEEDED) throw cause ?? error;
      if (!isTransient(error)) throw error;
      cause = error;
    }
    await sleep(Math.max(1, Math.min((pause * (1 + Math.random())) / 2, deadline - unblockedNow())));
    if (signal?.aborted || unblockedNow() >= deadline) throw cause;
  }
}
