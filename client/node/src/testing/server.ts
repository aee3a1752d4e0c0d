import { Client } from "../client.js";
import type { Handler, WebhookEvent } from "../event.js";
import { handlerOf, type Router } from "../router.js";
import { setTestServer, type Logger } from "../settings.js";
import { drain } from "./drain.js";
import { signedDelivery, type Delivery, type DeliveryParams } from "./fixtures.js";
import { startProcess, type ServerProcess, type TestServerOptions } from "./process.js";

/** `drain` reports the failures that matter, and the retries before them would only be noise. */
const silent: Logger = { warn: () => undefined, error: () => undefined };

/**
 * A real Hookseal server for tests. Write `beforeEach(server.start)` and `afterEach(server.stop)`,
 * and each test gets a new server that remembers nothing.
 */
export class TestServer {
  readonly #options: TestServerOptions;
  #running: (ServerProcess & { client: Client }) | undefined;
  #lastChange: Promise<unknown> = Promise.resolve();

  constructor(options: TestServerOptions = {}) {
    this.#options = options;
  }

  /**
   * Starts a new server, from the binary at HOOKSEAL_BIN or on PATH. Every client in this process
   * that was given no address then uses it, including those that were made earlier.
   */
  readonly start = (): Promise<void> =>
    this.#afterLastChange(async () => {
      await this.#stop();
      const started = await startProcess(this.#options);
      this.#running = { ...started, client: connect(started.address) };
      setTestServer(started.address);
    });

  /** Stops the server, and deletes its data. */
  readonly stop = (): Promise<void> => this.#afterLastChange(() => this.#stop());

  /** The gRPC address, for HOOKSEAL_ADDRESS in another process. */
  get address(): string {
    return this.#current.address;
  }

  /** Where senders post, before `/hooks/<endpoint>`. */
  get ingressUrl(): string {
    return this.#current.ingressUrl;
  }

  /** The lines that the server has logged, which say why a delivery was rejected. */
  get logs(): readonly string[] {
    return this.#current.logs;
  }

  /** A client of the server, for setting up and checking. */
  get client(): Client {
    return this.#current.client;
  }

  /** Makes the request that a sender would, signed with `provider` and `secrets`. */
  delivery(params: DeliveryParams): Promise<Delivery> {
    return signedDelivery(this.client, params);
  }

  /**
   * Runs a worker, one event at a time, until the inbox is empty, and returns the events that it completed.
   * An event that fails is tried again at once, without its backoff. If one goes to the dead letters, this throws.
   */
  async drain(namespace: string, handler: Handler | Router): Promise<WebhookEvent[]> {
    const worker = connect(this.address, silent);
    try {
      return await drain(worker, namespace, handlerOf(handler));
    } finally {
      await worker.close();
    }
  }

  /** A runner whose hook has timed out calls `stop` while `start` is still running, which would leave the server behind. */
  #afterLastChange(change: () => Promise<void>): Promise<void> {
    const changed = this.#lastChange.then(change);
    this.#lastChange = changed.catch(() => undefined);
    return changed;
  }

  async #stop(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    await running?.client.close();
    await running?.stop();
  }

  get #current(): ServerProcess & { client: Client } {
    if (this.#running) return this.#running;
    throw new Error("the test server is not running: write beforeEach(server.start)");
  }
}

function connect(address: string, logger?: Logger): Client {
  return new Client(address, { plaintext: true, timeoutMs: 30_000, logger });
}
