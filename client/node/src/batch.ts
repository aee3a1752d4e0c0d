import { BinaryWriter } from "@bufbuild/protobuf/wire";
import type { ClientDuplexStream, Metadata, StatusObject } from "@grpc/grpc-js";

import { clearInterval, nextTick, setImmediate, setInterval, setTimeout, tickMs, unblockedNow } from "./clock.js";
import { fromFailure, fromStatus, timedOut, unreachable, type HooksealError } from "./errors.js";
import { BatchRequest, BatchResponse, type Call, type Outcome } from "./gen/hookseal/v1/batch.js";
import { WebhookServiceService } from "./gen/hookseal/v1/webhook.js";
import type { Link } from "./replicas.js";
import { bytesOf } from "./request.js";

const maxMessageCalls = 1024;
const maxMessageBytes = 1 << 20;

// A stream that has unanswered calls and stays silent is probed, and then ended.
// That leaves time to try another stream within the default deadline.
const probeTicks = 10;
const giveUpTicks = 25;

/** An empty call, which the server refuses at once. */
const probe = Buffer.from(BatchRequest.encode(BatchRequest.create({ calls: [{}] })).finish());

interface Waiter {
  call: Call;
  bodyBytes: number;
  deadline: number;
  resolve(outcome: Outcome | undefined): void;
  reject(error: HooksealError): void;
}

/** One Batch stream. It ends when it falls idle, since an open one keeps the process alive. */
export class BatchStream {
  readonly #link: Link;
  readonly #stream: ClientDuplexStream<Buffer, BatchResponse>;
  // One interval checks the deadlines of all the calls, so that none needs a timer of its own.
  readonly #ticker = setInterval(() => this.#tick(), tickMs);
  readonly #waiting = new Map<number, Waiter>();
  readonly #writer = new BinaryWriter(); // reused, since growing a buffer costs as much as filling it
  #unsent: Waiter[] = [];
  #used = true; // since the last tick
  #unanswered = false; // whether the last message was the client's
  #silentTicks = 0;
  #open = true;

  constructor(link: Link, metadata: Metadata) {
    const { path, responseDeserialize } = WebhookServiceService.batch;
    this.#link = link;
    this.#stream = link.channel.makeBidiStreamRequest(
      path,
      (message: Buffer) => message,
      responseDeserialize,
      metadata,
    );
    this.#stream.on("data", (message: BatchResponse) => this.#receive(message));
    this.#stream.on("error", () => undefined); // the status follows
    this.#stream.on("status", (status: StatusObject) => this.fail(fromStatus(status)));
  }

  get open(): boolean {
    return this.#open;
  }

  /** Makes one attempt at a call. One that does not fit a message, or cannot be encoded, gives undefined. */
  call(call: Call, bodyBytes: number, deadline: number): Promise<Outcome | undefined> {
    return new Promise((resolve, reject) => {
      const waiter = { call, bodyBytes, deadline, resolve, reject };
      this.#waiting.set(call.id, waiter);
      if (this.#unsent.push(waiter) === 1) setImmediate(this.#flush);
    });
  }

  /** Ends the stream, and with it the calls that have no outcome. */
  fail(error: HooksealError): void {
    if (!this.#open) return;
    this.#stop();
    this.#stream.cancel();
    this.#link.failed(error);
    for (const waiter of this.#waiting.values()) waiter.reject(error);
  }

  #stop(): void {
    this.#open = false;
    clearInterval(this.#ticker);
  }

  /** Sends one message of what is waiting. While gRPC is busy, calls stay here, where their deadlines still count. */
  readonly #flush = (): void => {
    if (!this.#open || this.#unsent.length === 0 || this.#stream.writableLength > 0) return;
    const now = unblockedNow();
    let bytes = 0; // bodies may fill half of a message, which leaves the rest for headers
    const full = this.#unsent.findIndex(
      (waiter, i) => i === maxMessageCalls || (bytes += waiter.bodyBytes) > maxMessageBytes / 2,
    );
    const taken = this.#unsent.splice(0, full < 0 ? Infinity : full);
    this.#sendAll(taken.filter(({ deadline }) => deadline > now));
    if (this.#stream.writableLength === 0) this.#sent();
  };

  /** Encodes calls together. If one is bad, or they are too large, halving them finds those that can go. */
  #sendAll(waiters: Waiter[]): void {
    const [first] = waiters;
    if (!first) return;
    const message = this.#encode(waiters.map(({ call }) => call));
    if (message && message.length <= maxMessageBytes) {
      this.#send(message);
    } else if (waiters.length > 1) {
      this.#sendAll(waiters.slice(0, waiters.length >> 1));
      this.#sendAll(waiters.slice(waiters.length >> 1));
    } else {
      this.#waiting.delete(first.call.id);
      first.resolve(undefined);
    }
  }

  #encode(calls: Call[]): Buffer | undefined {
    try {
      return bytesOf("a message", BatchRequest.encode({ calls }, this.#writer).finish());
    } catch {
      this.#writer.finish(); // or the next message would start with part of this one
      return undefined;
    }
  }

  readonly #sent = (): void => {
    if (this.#unsent.length > 0) setImmediate(this.#flush);
  };

  #send(message: Buffer): void {
    this.#used = this.#unanswered = true;
    this.#stream.write(message, this.#sent);
  }

  #receive({ outcomes }: BatchResponse): void {
    this.#unanswered = false;
    this.#silentTicks = 0;
    for (const outcome of outcomes) {
      const waiter = this.#waiting.get(outcome.id);
      this.#waiting.delete(outcome.id);
      if (outcome.failure) waiter?.reject(fromFailure(outcome.failure));
      else waiter?.resolve(outcome);
    }
    // Many of these callers call again at once. If their calls waited for the event loop's next turn, as others do,
    // Node would first read and handle the next reply, and the server would have nothing to do meanwhile.
    // grpc-js emits a message from a promise's callback, so the callers have resumed by the time that this tick runs.
    nextTick(this.#flush);
  }

  #tick(): void {
    const now = unblockedNow();
    for (const waiter of this.#waiting.values()) {
      if (waiter.deadline > now) continue;
      this.#waiting.delete(waiter.call.id);
      waiter.reject(timedOut());
    }
    if (this.#waiting.size > 0 || this.#unanswered) {
      this.#silentTicks++;
      if (this.#silentTicks === probeTicks) this.#send(probe);
      if (this.#silentTicks === giveUpTicks) this.fail(unreachable("it stopped answering"));
    } else if (!this.#used) {
      this.#stop();
      this.#stream.end();
      setTimeout(() => this.#stream.cancel(), probeTicks * tickMs).unref(); // in case the server never ends its half
    }
    this.#used = false;
  }
}
