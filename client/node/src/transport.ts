import { InterceptingCall, type Interceptor, type Metadata, type ServiceError } from "@grpc/grpc-js";

import { BatchStream } from "./batch.js";
import { now, onDeadline, unblockedNow } from "./clock.js";
import { fromStatus, messageOf, misconfigured, timedOut, type HooksealError } from "./errors.js";
import type { Call, Outcome } from "./gen/hookseal/v1/batch.js";
import { closed, notConnected, Replicas, type Link, type Stub } from "./replicas.js";
import { positive } from "./request.js";
import { retry } from "./retry.js";
import { testServer, type Settings } from "./settings.js";
import { outsideTrace, traceContext } from "./trace.js";

export const defaultTimeoutMs = 5000;
/** A larger body would hold up others on the stream. */
const maxBatchedBytes = 64 << 10;

export interface CallOptions {
  /** Replaces the client's, for this call. */
  timeoutMs?: number | undefined;
  /** Ends the retries. An attempt in flight is left to finish, so that what it claimed is not lost. */
  signal?: AbortSignal | undefined;
}

/** An entry of a generated service definition. */
export interface Method<Request, Response> {
  path: string;
  requestSerialize: (request: Request) => Buffer;
  responseDeserialize: (bytes: Buffer) => Response;
}

type Batchable = Exclude<keyof Call, "id" | "traceparent" | "tracestate">;

/** Gets a call to a server and back, within its deadline. */
export class Transport {
  readonly #settings: Settings;
  #replicas: Replicas;
  #testServer: Settings | undefined;
  readonly #timeoutMs: number;
  readonly #inFlight = new Set<{ cancel(): void }>();
  readonly #streamLifetimeMs: number;
  /** The Batch streams, newest first. Only the first takes new calls, and the others end when their calls have. */
  #streams: BatchStream[] = [];
  #rotateAt: number;
  #lastId = 0;
  #closed = false;

  /** A stream stays with one replica, so it is replaced after `streamLifetimeMs` to spread the load. */
  constructor(settings: Settings, timeoutMs = defaultTimeoutMs, streamLifetimeMs = 60_000) {
    this.#streamLifetimeMs = streamLifetimeMs;
    this.#rotateAt = now() + streamLifetimeMs;
    this.#settings = settings;
    this.#replicas = new Replicas(settings);
    this.#timeoutMs = positive("timeoutMs", timeoutMs);
  }

  /** The addresses that the client was made with. */
  get server(): string {
    return this.#settings.addresses.map(({ target }) => target).join();
  }

  /** Makes a call on the Batch stream or, if it is large, as a unary call. */
  async batched<Name extends Batchable>(
    name: Name,
    method: Method<NonNullable<Call[Name]>, NonNullable<Outcome[Name]>>,
    request: NonNullable<Call[Name]>,
    options?: CallOptions,
    body?: Buffer,
  ): Promise<NonNullable<Outcome[Name]>> {
    const bodyBytes = body?.length ?? 0;
    if (bodyBytes > maxBatchedBytes) return this.unary(method, request, options);
    const call: Call = { id: ++this.#lastId, traceparent: "", tracestate: "", ...traceContext() };
    call[name] = request;
    const deadline = this.#deadline(options);
    const outcome = await retry(deadline, options?.signal, () => this.#currentStream().call(call, bodyBytes, deadline));
    return outcome ? (outcome[name] as NonNullable<Outcome[Name]>) : this.unary(method, request, options);
  }

  /** Makes a call that is safe to repeat. The server may hold it for waitMs. */
  async unary<Request, Response>(
    method: Method<Request, Response>,
    request: Request,
    options?: CallOptions,
    waitMs = 0,
  ): Promise<Response> {
    const encoded = encode(method, request);
    const deadline = this.#deadline(options, waitMs);
    return retry(deadline, options?.signal, () => this.#invoke(this.#link(), method, encoded, deadline));
  }

  /** Makes a call that is not safe to repeat. It waits for a connection, and sends the call once. */
  async unaryWithoutRetry<Request, Response>(
    method: Method<Request, Response>,
    request: Request,
    options?: CallOptions,
  ): Promise<Response> {
    const encoded = encode(method, request);
    const deadline = this.#deadline(options);
    return this.#invoke(await this.#connected(deadline, options), method, encoded, deadline);
  }

  /** Waits for a connection, and then reads a stream with no deadline. */
  async *stream<Request, Response>(method: Method<Request, Response>, request: Request): AsyncGenerator<Response> {
    const { channel } = await this.#connected(this.#deadline());
    const call = channel.makeServerStreamRequest(
      method.path,
      method.requestSerialize,
      method.responseDeserialize,
      request,
      this.#metadata(),
    );
    this.#inFlight.add(call);
    try {
      yield* call as AsyncIterable<Response>;
    } catch (error) {
      throw this.#closed ? closed() : fromStatus(error as ServiceError);
    } finally {
      this.#inFlight.delete(call);
      call.cancel();
    }
  }

  stub<Service>(Service: Stub<Service>): Service {
    this.#followTestServer();
    return this.#replicas.current.dial(Service, [adding(this.#settings.metadata)]);
  }

  close(): void {
    this.#closed = true;
    this.#replicas.close();
    for (const stream of this.#streams) stream.fail(closed());
    for (const call of this.#inFlight) call.cancel();
  }

  /** Moves a client that was given no address to the test kit's newest server, if there is one. */
  #followTestServer(): void {
    const settings = testServer();
    if (settings === this.#testServer || !settings || !this.#settings.defaultAddress || this.#closed) return;
    this.#testServer = settings;
    this.#replicas.close();
    this.#replicas = new Replicas(settings);
    this.#rotateAt = 0;
  }

  #link(): Link {
    this.#followTestServer();
    return this.#replicas.link();
  }

  /** The token, and the trace context if there is one. */
  #metadata(): Metadata {
    const trace = traceContext();
    if (!trace) return this.#settings.metadata;
    const metadata = this.#settings.metadata.clone();
    metadata.set("traceparent", trace.traceparent);
    if (trace.tracestate) metadata.set("tracestate", trace.tracestate);
    return metadata;
  }

  #currentStream(): BatchStream {
    this.#followTestServer();
    const [current] = this.#streams;
    if (now() >= this.#rotateAt) {
      this.#rotateAt = now() + this.#streamLifetimeMs;
      this.#replicas.rotate();
    } else if (current?.open) {
      return current;
    }
    const stream = outsideTrace(() => new BatchStream(this.#replicas.link(), this.#settings.metadata));
    this.#streams = [stream, ...this.#streams.filter(({ open }) => open)];
    return stream;
  }

  #deadline(options?: CallOptions, waitMs = 0): number {
    const given = options?.timeoutMs;
    return unblockedNow() + (given === undefined ? this.#timeoutMs + waitMs : positive("timeoutMs", given));
  }

  #connected(deadline: number, options?: CallOptions): Promise<Link> {
    return retry(deadline, options?.signal, () => {
      const link = this.#link();
      if (link.ready) return Promise.resolve(link);
      link.failed(notConnected());
      throw notConnected();
    });
  }

  /**
   * Makes one attempt at a unary call. gRPC's own deadline would count time in which the event loop is blocked,
   * so the client keeps it. The reply is read as a stream, because grpc-js holds a unary reply back under fake timers.
   */
  #invoke<Response>(link: Link, method: Method<never, Response>, encoded: Buffer, deadline: number): Promise<Response> {
    return new Promise((resolve, reject) => {
      const { path, responseDeserialize } = method;
      const metadata = this.#metadata();
      const call = link.channel.makeServerStreamRequest(path, () => encoded, responseDeserialize, encoded, metadata);
      const fail = (error: HooksealError): void => {
        if (!this.#inFlight.delete(call)) return;
        cancelDeadline();
        call.cancel();
        link.failed(error);
        reject(error);
      };
      const cancelDeadline = onDeadline(deadline, () => fail(this.#closed ? closed() : timedOut()));
      this.#inFlight.add(call);
      call.on("error", (error: ServiceError) => fail(this.#closed ? closed() : fromStatus(error)));
      call.on("data", (response: Response) => {
        this.#inFlight.delete(call);
        cancelDeadline();
        resolve(response);
      });
    });
  }
}

function encode<Request>(method: Method<Request, unknown>, request: Request): Buffer {
  try {
    return method.requestSerialize(request);
  } catch (error) {
    throw misconfigured(`cannot encode the request; check its numbers and dates: ${messageOf(error)}`);
  }
}

function adding(extra: Metadata): Interceptor {
  return (options, nextCall) =>
    new InterceptingCall(nextCall(options), {
      start(metadata, listener, next) {
        metadata.merge(extra);
        next(metadata, listener);
      },
    });
}
