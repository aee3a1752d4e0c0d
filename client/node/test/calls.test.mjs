import assert from "node:assert/strict";
import { test } from "node:test";

import { ClaimStatus, EventState, MisconfiguredError, VerificationError } from "hookseal";
import { BatchRequest } from "hookseal/v1/batch";

import { newClient, newNamespace, signed, startServer, stripe } from "./support.mjs";

const client = newClient((await startServer()).address);

test("a body may be any kind of bytes, and headers any kind of map", async () => {
  const delivery = await signed(client, "évt_🚀");
  const view = new TextEncoder().encode(`--${delivery.body}`).subarray(2);
  const signature = new Headers(delivery.headers).get("stripe-signature");
  for (const change of [
    { body: view },
    { body: view.slice().buffer },
    { headers: new Headers(delivery.headers) },
    { headers: new Map(Object.entries(delivery.headers)) },
    { headers: { "Stripe-Signature": signature.split(","), unset: undefined, broken: "\ud800" } },
    { headers: signature.split(",").map((part) => ["stripe-signature", part]) },
  ]) {
    assert.deepEqual((await client.verify({ ...delivery, ...change })).eventIds, ["évt_🚀"]);
  }
});

test("a bad call says why, and fails no other in its message", async () => {
  const delivery = await signed(client, "evt_1");
  const inline = { ...delivery, endpoint: undefined, provider: "github" };
  const mistakes = [
    [{ ...delivery, body: { id: "evt_1" } }, /body is an object.*raw bytes/],
    [{ ...delivery, body: undefined }, /body is undefined/],
    [{ ...delivery, headers: "t=1" }, /headers is a string/],
    [{ ...delivery, toleranceMs: "5m" }, /toleranceMs is a string/],
    [{ ...delivery, receivedAt: new Date("soon") }, /cannot encode/],
    [{ ...delivery, headers: { padding: "x".repeat(2 ** 21) } }, /headers/],
    [{ ...inline, secrets: "hunter2" }, /^secrets is a string: give an array of strings$/],
    [{ ...inline, secrets: [undefined] }, /empty/],
    [{ ...inline, secrets: [null] }, /one of secrets is null/],
  ];
  await Promise.all(
    mistakes.flatMap(([params, message]) => [
      assert.rejects(client.verify(params), { name: "MisconfiguredError", message }),
      client.verify(delivery),
    ]),
  );
  await assert.rejects(client.claimEvent({ namespace: "a", eventId: {} }), /eventId is an object/);
  await assert.rejects(client.discardEvents({ namespace: "a", all: "false" }), /all is a string/);
});

test("no call that takes a delivery returns for an invalid one", async () => {
  const forged = { ...(await signed(client, "evt_1")), body: '{"id":"evt_2"}' };
  for (const call of ["verify", "receive", "enqueue"]) await assert.rejects(client[call](forged), VerificationError);
  await assert.rejects(client.handle(forged, assert.fail), { reason: "SIGNATURE_MISMATCH" });
});

test("calls from separate callbacks in one turn of the event loop share a message", async (t) => {
  const namespace = newNamespace();
  const claim = (eventId) => client.claimEvent({ namespace, eventId });
  await claim("first");
  const encode = t.mock.method(BatchRequest, "encode");
  await Promise.all(["a", "b", "c"].map((id) => new Promise((resolve) => setImmediate(() => resolve(claim(id))))));
  const sizes = encode.mock.calls.map(({ arguments: [{ calls }] }) => calls.length);
  assert.deepEqual(sizes, [3]);
});

test("more calls than one message holds each get their own answer", async () => {
  const namespace = newNamespace();
  const ids = Array.from({ length: 3000 }, (_, i) => `evt_${i}`);
  const claims = await Promise.all(ids.map((eventId) => client.claimEvent({ namespace, eventId })));
  assert.deepEqual(
    claims.map(({ eventId, status }) => [eventId, status]),
    ids.map((id) => [id, ClaimStatus.CLAIMED]),
  );

  const large = await signed(client, "evt_1", { pad: " ".repeat(60_000) });
  const verdicts = await Promise.all(ids.slice(0, 600).map(() => client.verify(large)));
  assert(verdicts.every(({ valid }) => valid));
});

test("a body at the limit is valid, and one byte more is refused", async () => {
  const delivery = await signed(client, "evt_1", { pad: " ".repeat(2 ** 25 - '{"id":"evt_1","pad":""}'.length) });
  assert((await client.verify(delivery)).valid);
  await assert.rejects(client.verify({ ...delivery, body: `${delivery.body} ` }), { reason: "BODY_TOO_LARGE" });
});

test("signing during a rotation serves both secrets, and a retry keeps its ID", async () => {
  const secrets = ["new", "old"].map((name) => `whsec_${btoa(name.repeat(8))}`);
  const message = { provider: "standard-webhooks", secrets, body: "{}" };
  const { eventId } = await client.sign(message);
  const { headers } = await client.sign({ ...message, eventId });
  for (const secret of secrets) {
    assert.deepEqual((await client.verify({ ...message, secrets: [secret], headers })).eventIds, [eventId]);
  }
});

test("a stored delivery is judged by when it was received", async () => {
  const [body, signedAt] = ['{"id":"evt_1"}', new Date(Date.now() - 3600_000)];
  const delivery = { ...stripe, body, headers: (await client.sign({ ...stripe, body, signedAt })).headers };
  await assert.rejects(client.verify(delivery), { reason: "TIMESTAMP_TOO_OLD" });
  assert((await client.verify({ ...delivery, receivedAt: signedAt })).valid);
  assert((await client.verify({ ...delivery, toleranceMs: 7200_000 })).valid);
});

test("an operator's calls", async () => {
  const namespace = newNamespace();
  for (const id of ["a", "b"]) await client.enqueue({ ...(await signed(client, id)), namespace });
  const [{ event, claimToken }] = (await client.pull({ namespace, waitMs: 1000 })).deliveries;
  await client.releaseEvent({ ...event, claimToken, permanent: true });

  const dead = await client.listEvents({ namespace, state: EventState.DEAD });
  assert.deepEqual(
    dead.events.map(({ eventId }) => eventId),
    [event.eventId],
  );
  const counts = (await client.status({ prefix: namespace })).namespaces.map(({ queued, dead }) => [queued, dead]);
  assert.deepEqual(counts, [[1, 1]]);
  assert.equal((await client.redriveEvents({ namespace, all: true, dryRun: true })).count, 1);
  assert.equal((await client.discardEvents({ namespace, all: true })).count, 1);
  await assert.rejects(client.redriveEvents({ namespace }), MisconfiguredError);

  await client.claimEvent({ namespace, eventId: "c" });
  await client.forgetEvent({ namespace, eventId: "c" });
  assert.equal((await client.claimEvent({ namespace, eventId: "c" })).status, ClaimStatus.CLAIMED);
  assert.deepEqual(await client.listSetupTokens({ endpoint: "billing" }), { unverifiedTokens: [] });
  assert((await client.listProviders()).providers.some(({ id }) => id === "stripe"));
});

test("a backup comes in parts", async () => {
  await client.claimEvent({ namespace: newNamespace(), eventId: "evt_1" });
  const parts = [];
  for await (const part of client.backup()) parts.push(part);
  assert(parts.at(-1).events > 0 && parts[0].data.length > 0);
});
