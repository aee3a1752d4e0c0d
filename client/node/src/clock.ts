// The client's timers and clocks. They are bound when the module loads, so that a test which
// installs fake timers later does not stop the client.

import { performance } from "node:perf_hooks";
import * as timers from "node:timers";

export const { clearInterval, clearTimeout, setImmediate, setInterval } = timers;
export const nextTick = process.nextTick.bind(process);
const realSetTimeout = timers.setTimeout;

/** Milliseconds on a monotonic clock. Leases use it, because they expire whatever this process does. */
export const now = performance.now.bind(performance);

/** Node fires a timer at once if its delay is longer than this. */
const maxDelayMs = 2 ** 31 - 1;

export function setTimeout(callback: () => void, ms: number): NodeJS.Timeout {
  return realSetTimeout(callback, Math.min(Math.max(ms, 1), maxDelayMs));
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Waits for a promise, but no longer than `ms`. It returns whether the promise settled in time. */
export function settlesWithin(ms: number, promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    // The immediate lets Node first read any reply that arrived while the event loop was blocked.
    const timer = setTimeout(() => setImmediate(resolve, false), ms);
    const settled = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settled, settled);
  });
}

export const tickMs = 100;
/** The ticker stops after this many ticks in which nobody has read the time. */
const maxUnreadTicks = 10;

let ticker: NodeJS.Timeout | undefined;
let unreadTicks = 0;
let lastTick = { real: 0, unblocked: 0 };

/**
 * Milliseconds on a clock that stands still while the event loop is blocked. Deadlines use it, because
 * a call can be neither sent nor answered in that time. Read it at least once a second while waiting.
 */
export function unblockedNow(): number {
  unreadTicks = 0;
  if (!ticker) {
    ticker = setInterval(tick, tickMs).unref();
    lastTick.real = now();
  }
  return readUnblocked();
}

function readUnblocked(): number {
  return lastTick.unblocked + Math.min(now() - lastTick.real, 2 * tickMs);
}

function tick(): void {
  lastTick = { unblocked: readUnblocked(), real: now() };
  if (++unreadTicks < maxUnreadTicks) return;
  clearInterval(ticker);
  ticker = undefined;
}

/** Calls `expire` when `unblockedNow` reaches the deadline. It returns a function that cancels this. */
export function onDeadline(deadline: number, expire: () => void): () => void {
  const schedule = (): NodeJS.Timeout => setTimeout(check, Math.min(deadline - unblockedNow(), 5 * tickMs));
  const check = (): void => {
    if (unblockedNow() >= deadline) expire();
    else timer = schedule();
  };
  let timer = schedule();
  return () => clearTimeout(timer);
}
