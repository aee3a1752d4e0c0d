import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { Client } from "hookseal";
import { TestServer } from "hookseal/testing";

const bin = process.env.HOOKSEAL_BIN;
assert(bin, "set HOOKSEAL_BIN to a built server, or run make test-node in the repository's root");
for (const name of Object.keys(process.env)) if (/^HOOKSEAL_(?!BIN$)/.test(name)) delete process.env[name];

export const run = promisify(execFile);
/** Resolves a path from the package's root. */
export const path = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));
export const shared = JSON.parse(readFileSync(path("../scenarios/scenarios.json")));
export const stripe = { provider: "stripe", secrets: [shared.env.SCENARIO_STRIPE_SECRET] };
export const newNamespace = () => randomUUID();

const cleanups = [];
process.on("exit", () => cleanups.reverse().forEach((cleanup) => cleanup()));

export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), "hookseal-node-"));
  cleanups.push(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

export async function until(condition, what = String(condition)) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(10)) {
    const value = await condition();
    if (value) return value;
  }
  assert.fail(`timed out waiting for ${what}`);
}

/** Blocks the event loop. */
export const block = (ms) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

export function deferred() {
  const it = {};
  it.promise = new Promise((resolve) => (it.resolve = resolve));
  return it;
}

/** Starts a program that ends with the tests, and waits until it prints the address that it listens on. */
export async function startProgram(command, args, env, announcement = /listening.*?(127\.0\.0\.1:\d+)/) {
  const child = spawn(command, args, { env: { ...process.env, ...env } });
  cleanups.push(() => child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const program = {
    output: "",
    async stop(signal = "SIGTERM") {
      child.ref();
      child.kill(signal);
      return (await exited)[0];
    },
  };
  for (const pipe of [child.stdout, child.stderr]) pipe.on("data", (text) => (program.output += text)).unref();
  child.unref();
  program.address = await until(() => {
    assert.equal(child.exitCode, null, program.output);
    return announcement.exec(program.output)?.[1];
  });
  return program;
}

/**
 * Returns an address that stays free for a server, also while that is stopped. The system gives nobody
 * a port that has an open connection, and yet lets a server that asks for that port listen on it.
 */
async function reservePort() {
  const listener = createServer((socket) => socket.unref()).listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  connect(port, "127.0.0.1").unref();
  await once(listener, "connection");
  listener.close();
  return `127.0.0.1:${port}`;
}

/** Starts the real server. `start` brings it back with the same address and data. */
export async function startServer({ config = path("../scenarios/hookseal.yaml"), env = shared.env, args = [] } = {}) {
  const data = tempDir();
  const server = {
    address: await reservePort(),
    async start() {
      const all = ["serve", "--listen", server.address, "--data", data, "--config", config, ...args];
      const { stop } = await startProgram(bin, all, env);
      return Object.assign(server, { stop });
    },
  };
  return server.start();
}

/** Starts a server of the test's own, with the test kit. */
export async function startKit(t, options) {
  const server = new TestServer(options);
  await server.start();
  t.after(server.stop);
  return server;
}

export async function collect(iterable, pick) {
  const picked = [];
  for await (const item of iterable) picked.push(pick(item));
  return picked;
}

/** Returns a client that is patient with a busy machine, and keeps its log in `logs`. */
export function newClient(address, options) {
  const logs = [];
  const logger = { warn: (text) => logs.push(text), error: (error) => logs.push(`${error.message}: ${error.cause}`) };
  return Object.assign(new Client(address, { timeoutMs: 60_000, logger, ...options }), { logs });
}

/** Returns a genuine delivery to the billing endpoint. */
export async function signed(client, id, extra = {}) {
  const body = JSON.stringify({ id, ...extra });
  const { headers } = await client.sign({ ...stripe, body });
  return { endpoint: "billing", headers: { ...headers, "content-type": "application/json" }, body };
}

export async function listen(t, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return `127.0.0.1:${server.address().port}`;
}

/** Stands between client and server, to fail as networks do. */
export async function startProxy(t, target) {
  const links = new Set();
  const proxy = {
    refusing: false,
    /** How many bytes of replies have been withheld. */
    lost: 0,
    /** How many bytes the client has sent. */
    sent: 0,
    /** Open connections lose the server's replies from now on. */
    loseReplies: () => links.forEach((link) => (link.losing = true)),
    cut: () => links.forEach((link) => link.close()),
  };
  const server = createServer((near) => {
    if (proxy.refusing) return near.destroy();
    const far = connect(Number(target.split(":")[1]), "127.0.0.1");
    const link = { close: () => [near, far].forEach((socket) => socket.destroy()) };
    links.add(link);
    for (const socket of [near, far]) socket.setNoDelay().on("error", link.close).on("close", link.close);
    near.on("data", (bytes) => (proxy.sent += bytes.length)).pipe(far);
    far.on("data", (bytes) => (link.losing ? (proxy.lost += bytes.length) : near.write(bytes)));
  });
  t.after(proxy.cut);
  proxy.address = await listen(t, server);
  return proxy;
}
