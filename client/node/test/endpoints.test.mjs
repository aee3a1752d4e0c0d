import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";

import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

import { collect, listen, newClient, path, startKit, startProxy, stripe, until } from "./support.mjs";

/** Returns the functions that the README shows, with `hookseal` as their client. */
function readme(hookseal) {
  const functions = readFileSync(path("README.md"), "utf8").match(/^async function .*?^}/gms);
  return new Function("hookseal", `${functions.join("\n")}; return { onboard, subscribe, invoicePaid };`)(hookseal);
}

async function startCustomer(t) {
  const pushes = [];
  const server = createServer(async (request, response) => {
    pushes.push({ headers: request.headers, body: await buffer(request) });
    response.end();
  });
  return { url: `http://${await listen(t, server)}/`, nextPush: () => until(() => pushes.shift()) };
}

test("tenants are onboarded as the README shows", async (t) => {
  const server = await startKit(t);
  const { client } = server;
  for (const shop of ["acme", "bolt"]) {
    const secret = `the-secret-of-${shop}`;
    const url = server.ingressUrl + (await readme(client).onboard(shop, secret));
    const delivery = await server.delivery({ provider: "shopify", secrets: [secret], body: {} });
    assert.equal((await fetch(url, delivery)).status, 200);
  }
  const served = (await server.drain("shops/*", () => {})).map((event) => event.namespace);
  assert.deepEqual(served.sort(), ["shops/acme", "shops/bolt"]);
  assert.deepEqual(await collect(client.endpoints({ pageSize: 1 }), ({ name }) => name), served);

  await assert.rejects(client.putEndpoint({ endpoint: "shops/acme", ifVersion: 0 }), { reason: "VERSION_CONFLICT" });
  await client.deleteEndpoint({ endpoint: "shops/acme" });
  await assert.rejects(client.getEndpoint({ endpoint: "shops/acme" }), { reason: "UNKNOWN_ENDPOINT" });
});

test("the Standard Webhooks library verifies what the README sends, with both secrets of a rotation", async (t) => {
  const [{ client }, customer] = [await startKit(t), await startCustomer(t)];
  const old = await readme(client).subscribe("acme", customer.url);
  const rotation = { endpoint: "customers/acme", subscription: "main", keepOldMs: 3600_000 };
  const { generatedSecret } = await client.rotateSecret(rotation);
  await readme(client).invoicePaid("acme", { amount: 5 });
  const { body, headers } = await customer.nextPush();
  for (const secret of [old, generatedSecret.value])
    assert.deepEqual(new Webhook(secret).verify(body, headers), { amount: 5 });
});

test("an operator reads the traffic and rewraps the endpoints", async (t) => {
  const { client } = await startKit(t);
  await client.putEndpoint({ endpoint: "out" });
  await client.publish({ endpoint: "out", eventType: "paid", body: {} });
  const { total } = await client.getTraffic({ endpoint: "out", day: true });
  assert.deepEqual(total.accepted.filter(Boolean), [1]);
  assert.notEqual((await client.rewrapEndpoints()).keyId, "");
});

test("Stripe's SDK accepts a push with provider: stripe", async (t) => {
  const [{ client }, customer, [secret]] = [await startKit(t), await startCustomer(t), stripe.secrets];
  await client.putEndpoint({ endpoint: "out" });
  const definition = `push: {url: "${customer.url}", provider: stripe, secrets: [{value: ${secret}}]}`;
  await client.putSubscription({ endpoint: "out", subscription: "legacy", definition });
  await client.publish({ endpoint: "out", eventType: "invoice.paid", body: '{"id": "evt_1", "object": "event"}' });
  const { body, headers } = await customer.nextPush();
  assert.equal(Stripe.webhooks.constructEvent(body, headers["stripe-signature"], secret).id, "evt_1");

  await client.deleteSubscription({ endpoint: "out", subscription: "legacy", force: true });
  assert.deepEqual((await client.getEndpoint({ endpoint: "out" })).endpoint.subscriptions, []);
});

test("a lost reply does not publish twice", async (t) => {
  const server = await startKit(t);
  const proxy = await startProxy(t, server.address);
  const client = newClient(proxy.address);
  await client.putEndpoint({ endpoint: "out", definition: { subscriptions: { all: {} } } });
  const queued = async () => (await server.client.listEvents({ namespace: "out/all" })).events.length;
  proxy.loseReplies();
  const publishing = client.publish({ endpoint: "out", eventType: "test", body: Buffer.from("1") });
  await until(queued);
  proxy.cut();
  await publishing;
  assert.equal(await queued(), 1);
  await assert.rejects(client.publish({ endpoint: "out", eventType: "test" }), /cannot encode the body/);
});
