// The test kit. The examples' tests use it too.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";

import { Client, PermanentError } from "hookseal";
import { testEvent, TestServer } from "hookseal/testing";

import { drain } from "../dist/testing/drain.js";
import { newClient, path, run, startKit, tempDir } from "./support.mjs";

for (const [runner, ...args] of [
  ["jest", "--rootDir=.", "--config={}", "--transform={}", "--testTimeout=60000", "--runInBand"],
  ["vitest", "run", "--no-cache"],
]) {
  test(`the kit works under ${runner}`, async () => {
    const options = { cwd: path("test/fixtures/kit"), env: { ...process.env, NO_COLOR: "1" } };
    const { stdout, stderr } = await run(path(`node_modules/.bin/${runner}`), args, options);
    assert.match(stdout + stderr, /Tests:? +2 passed/);
  });
}

test("deliveries are accepted, wherever their provider signs", async (t) => {
  const server = await startKit(t);
  const item = { pspReference: "1", eventCode: "AUTHORISATION", success: "true" };
  for (const [provider, body] of Object.entries({
    github: Buffer.from([0xff]),
    twilio: new URLSearchParams({ MessageSid: "SM1", Body: "héllo" }),
    adyen: { notificationItems: [{ NotificationRequestItem: item }] },
  })) {
    const [keys, url] = [{ provider, secrets: ["44782def547aaa06c910c43932b1eb0c"] }, "https://shop.example/hook"];
    const delivery = await server.delivery({ ...keys, body, url });
    assert((await server.client.verify({ ...keys, ...delivery, url })).valid);
  }
});

test("drain retries at once, and reports the dead", async (t) => {
  const out = { retry: { attempts: 2, base: "1h", max: "1h" }, subscriptions: { ordered: { order_by: "json:key" } } };
  const server = await startKit(t, { config: { endpoints: { out } } });
  for (const [i, eventId] of ["flaky", "refused", "permanent", "blocked"].entries())
    await server.client.publish({ endpoint: "out", eventType: "test", eventId, body: { key: Math.min(i, 2) } });
  const attempts = {};
  const draining = server.drain("out/*", ({ id, attempt }) => {
    attempts[id] = attempt;
    if (id === "flaky" && attempt === 1) throw new Error("not yet");
    if (id === "permanent") throw new PermanentError("never");
    if (id === "refused") return new Response(null, { status: 503 });
  });
  const causes = await draining.catch(({ errors }) => errors.map(({ cause }) => cause.message).sort());
  assert.deepEqual(causes, ["never", "the downstream service answered 503"]);
  assert.deepEqual(attempts, { flaky: 2, refused: 2, permanent: 1 });
});

test("drain leaves no Pull that takes the next event", async (t) => {
  const server = await startKit(t, { config: { endpoints: { out: { subscriptions: { all: {} } } } } });
  await server.client.publish({ endpoint: "out", eventType: "test", body: {} });
  const pull = t.mock.method(Client.prototype, "pull");
  await server.drain("out/all", () => {});
  await Promise.all(pull.mock.calls.map(({ result }) => result)); // one that was cut off would reject
  assert(pull.mock.callCount() > 0);
});

test("drain gives up on an event that it cannot get", async (t) => {
  const server = await startKit(t, { config: { endpoints: { out: { subscriptions: { all: {} } } } } });
  await server.client.publish({ endpoint: "out", eventType: "test", body: {} });
  await server.client.pull({ namespace: "out/all", waitMs: 20_000, leaseMs: 600_000 });
  await assert.rejects(drain(newClient(server.address), "out/all", assert.fail, 100), /"out\/all" is not empty/);
});

test("a start that fails or is overtaken by a stop leaves nothing behind", async (t) => {
  const [temporary, { TMPDIR = "" }] = [tempDir(), process.env];
  t.after(() => Object.assign(process.env, { TMPDIR }));
  process.env.TMPDIR = temporary;
  await assert.rejects(new TestServer({ config: { limit: 1n } }).start(), /BigInt/);
  const server = new TestServer();
  t.after(server.stop);
  await Promise.all([server.start(), server.stop()]); // as when a runner's hook times out
  assert.deepEqual(readdirSync(temporary), []);
});

test("a client that was given an address keeps it", async (t) => {
  const own = new Client((await startKit(t)).address, { timeoutMs: 60_000 });
  const claim = { namespace: "orders", eventId: "1" };
  await own.claimEvent(claim);
  await startKit(t);
  assert.equal((await own.claimEvent(claim)).status, "CLAIM_STATUS_DUPLICATE");
});

test("a server that cannot start says why", async (t) => {
  await assert.rejects(new TestServer({ config: "endpoint: {}" }).start(), /did you mean endpoints/);
  const { HOOKSEAL_BIN } = process.env;
  t.after(() => Object.assign(process.env, { HOOKSEAL_BIN }));
  process.env.HOOKSEAL_BIN = path("no-such-file");
  await assert.rejects(new TestServer().start(), /go install/);
});

test("testEvent builds what a handler reads", () => {
  const event = testEvent({ type: "push", body: { a: 1 }, headers: { "X-Id": "7" }, envelope: { to: "U1" } });
  assert.deepEqual(
    [event.type, event.json(), event.headers["x-id"], event.envelope(), event.attempt, event.signal.aborted],
    ["push", { a: 1 }, "7", { to: "U1" }, 1, false],
  );
});
