// What a handler can read from its event, and what it can answer.
import assert from "node:assert/strict";
import { test } from "node:test";

import { newClient, newNamespace, startServer } from "./support.mjs";

const server = await startServer();
const client = newClient(server.address);
const secrets = ["the-shared-secret"];
const form = { "content-type": "application/x-www-form-urlencoded" };

async function signedBy(provider, body, { headers = {}, url } = {}) {
  const signature = await client.sign({ provider, secrets, body, headers, url });
  return { provider, secrets, namespace: newNamespace(), body, headers: { ...headers, ...signature.headers } };
}

const post = (receiver, { headers, body }, url = "http://localhost/") =>
  receiver.fetch(new Request(url, { method: "POST", headers, body }));

/** Returns the delivery's events as a handler gets them, and then as a worker does. */
async function eventsOf(delivery) {
  const [events, stop, namespace] = [[], new AbortController(), newNamespace()];
  const { outcomes } = await client.handle(delivery, (event) => events.push(event));
  await client.enqueue({ ...delivery, namespace });
  await client.work({ namespace, signal: stop.signal }, (event) => {
    if (events.push(event) === 2 * outcomes.length) stop.abort();
  });
  return events;
}

test("headers are found in any case, and repeated ones are joined", async () => {
  const delivery = await signedBy("github", "{}");
  Object.assign(delivery.headers, { "x-github-event": "push", "X-Twice": ["a", "b"] });
  for (const event of await eventsOf(delivery)) {
    const { headers } = event;
    assert.deepEqual([headers["X-GitHub-Event"], headers["x-twice"], headers["x-none"]], ["push", "a, b", undefined]);
    assert.deepEqual(["X-GITHUB-EVENT" in headers, "x-none" in headers], [true, false]);
    assert.equal(event.header("constructor"), undefined);
    assert.equal(new Headers(headers).get("x-github-event"), "push");
  }
});

test("json() reads a form's payload, and form() reads any form", async () => {
  const encoded = new URLSearchParams({ payload: '{"note":"café +"}' }).toString();
  for (const event of await eventsOf(await signedBy("github", encoded, { headers: form }))) {
    assert.deepEqual([event.json(), event.envelope()], [{ note: "café +" }, { note: "café +" }]);
    assert.equal(event.form().get("payload"), '{"note":"café +"}');
  }
  const multipart = { "content-type": "multipart/form-data; boundary=x" };
  const [upload] = await eventsOf(await signedBy("github", "--x--", { headers: multipart }));
  assert.throws(() => upload.form(), /multipart parser/);
  const [mislabelled] = await eventsOf(await signedBy("github", '{"note":"&payload={}&"}', { headers: form }));
  assert.deepEqual(mislabelled.json(), { note: "&payload={}&" });
});

test("envelope() has the fields outside the list of events", async () => {
  const body = '{"destination":"é","events":[ {"webhookEventId":"a"}, {"webhookEventId":"b"} ],"n":1}';
  const envelopes = (await eventsOf(await signedBy("line", body))).map((event) => event.envelope());
  assert.deepEqual(envelopes, Array(4).fill({ destination: "é", events: [], n: 1 }));
});

test("a plain object or array is sent as JSON, to a duplicate too, and other values are not", async () => {
  for (const [returned, expected] of [
    [{ status: 500, text: "é" }, '{"status":500,"text":"é"}'],
    [[1], "[1]"],
    [7, ""],
    [
      new (class Row {
        id = 1;
      })(),
      "",
    ],
    [{ status: 200, headers: {}, config: "as axios returns it" }, ""],
    [{ tooLarge: 1n }, ""],
  ]) {
    const delivery = await signedBy("github", "{}");
    const { provider, namespace } = delivery;
    for (const handler of [() => returned, assert.fail]) {
      const response = await post(client.handler({ provider, secrets, namespace }, handler), delivery);
      const type = expected ? "application/json" : null;
      assert.deepEqual(
        [response.status, await response.text(), response.headers.get("content-type")],
        [200, expected, type],
      );
    }
  }
});

test("a reply that was left out of a large response is fetched", async () => {
  const [namespace, size] = [newNamespace(), 60 << 10]; // 60 such results are over the 3 MiB that one response holds
  async function deliver(own, count, handler) {
    const events = Array.from({ length: count }, (_, i) => ({ id: String(i + 1) }));
    const delivery = await signedBy("gocardless", JSON.stringify({ events }));
    const response = await post(own.handler({ provider: "gocardless", secrets, namespace }, handler), delivery);
    return [response.status, (await response.text()).length];
  }
  function store(event) {
    event.result = Buffer.alloc(size);
    if (event.id === "60") return new Response(event.result, { status: 201 });
  }
  for (let i = 0; i < 2; i++) assert.deepEqual(await deliver(client, 60, store), [201, size]);

  // The handler of a new event runs just before the fetch.
  const key = { namespace, eventId: "60" };
  assert.deepEqual(await deliver(client, 61, async () => void (await client.forgetEvent(key))), [200, 0]);
  const { state, attempt } = (await client.getEvent(key)).event;
  assert.deepEqual([state, attempt], ["EVENT_STATE_RELEASED", 0]);

  const closing = newClient(server.address);
  assert.deepEqual(await deliver(closing, 60, () => closing.close()), [503, 0]);
});

test("a route's public URL takes the request's query", async () => {
  const base = "https://shop.example/sms";
  const route = { provider: "twilio", secrets, namespace: newNamespace() };
  for (const [publicUrl, query, called, status] of [
    [undefined, "", base, 401],
    [base, "?name=a%20b", `${base}?name=a%20b`, 200],
    [`${base}?shop=1`, "", `${base}?shop=1`, 200],
    [`${base}?shop=1`, "?shop=2", `${base}?shop=2`, 200],
    [`${base}?shop=1`, "?shop=2", `${base}?shop=1`, 401],
  ]) {
    const delivery = await signedBy("twilio", "Body=hello", { headers: form, url: called });
    const response = await post(client.enqueueHandler({ ...route, publicUrl }), delivery, `http://internal/${query}`);
    assert.equal(response.status, status, `${publicUrl} ${query}`);
  }
  assert.throws(() => client.enqueueHandler({ ...route, publicUrl: "shop.example/sms" }), /not a whole URL/);
});
