import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { inspect, open, press, see } from "./browser.mjs";
import { base64, failAll, secret, startServer } from "./servers.mjs";

const markup = `"'></pre></textarea><img class=injected src=x onerror=alert(1)><script>alert(2)</script>$(echo 3)&a=#`;

describe("a sender's text", () => {
  let server;
  before(async () => {
    const repo = { provider: "github", secrets: [{ file: "secret" }], ingress: true };
    server = await startServer({ endpoints: { repo, out: { subscriptions: { work: {} } } } });
  });
  after(() => server.stop());

  const publish = (eventId, body, more) => server.call("Inbox/Publish", { endpoint: "out", eventType: "t", eventId, body: base64(body), ...more });

  test("markup stays text on every page, and in the curl command", async (t) => {
    const [id, body] = [`${markup}\u202e`, JSON.stringify({ [markup]: markup })];
    await publish(id, body, { eventType: markup, contentType: `text/html; a="'<b>"` });
    await failAll(server, "out/work", () => markup);
    await server.call("Endpoint/PauseSubscription", { endpoint: "out", subscription: "work", reason: markup });
    await fetch(`${server.ingress}repo`, { method: "POST", headers: { "x-github-delivery": markup, "x-hub-signature-256": markup }, body: markup });
    // Rejections are stored in the background.
    for (const deadline = Date.now() + 60_000; !(await server.call("History/ListRejections", {})).rejections; await sleep(20)) {
      assert.ok(Date.now() < deadline, "the rejection was not stored");
    }

    const page = await open(t, server.url);
    const query = encodeURIComponent(markup);
    for (const address of ["./", "dead", "inbox?inbox=out/work", "endpoint?endpoint=out", "rejections", `bulk?action=redrive&inbox=a&error=${query}&back=${query}`, "events"]) {
      await page.goto(address);
      assert.ok((await page.locator("main").textContent()).includes("<script>alert(2)"), address);
      assert.equal(await page.locator("main :is(img, script)").count(), 0, address);
    }
    await press(page, "<img");
    assert.equal(await page.locator("h1").textContent(), `${markup}\\u202e`);
    assert.equal(await page.locator("main :is(img, script)").count(), 0);
    await inspect(page, "hostile");

    const echo = createServer((req, res) => req.pipe(res)).listen(0, "127.0.0.1");
    await once(echo, "listening");
    t.after(() => echo.close());
    const command = (await page.locator("#curl").textContent()).replace("localhost:3000", `127.0.0.1:${echo.address().port}`);
    assert.ok((await promisify(execFile)("sh", ["-c", command], { env: { PATH: process.env.PATH } })).stdout.endsWith(`\r\n\r\n${body}`));
  });

  test("a form is shown by its fields, and JSON as it was written", async (t) => {
    await publish("form", "text=hello+w%C3%B6rld&bad=%zz", { contentType: "application/x-www-form-urlencoded" });
    await publish("json", '{"z":12345678901234567890.10,"a":[],"s":"\\u00e9,{"}');
    const page = await open(t, `${server.url}event?endpoint=out&id=form`);
    await see(page, "hello wörld");
    await page.goto("event?inbox=out/work&id=json");
    assert.equal(await page.locator(".json").textContent(), '{\n  "z": 12345678901234567890.10,\n  "a": [],\n  "s": "\\u00e9,{"\n}');
  });

  test("a huge, deep or binary body makes a small page, and can be downloaded whole", async (t) => {
    const page = await open(t, server.url);
    const bodies = {
      huge: Buffer.from(`[${"1,".repeat(12_500_000)}1]`),
      deep: Buffer.from("[".repeat(9000) + "]".repeat(9000)),
      binary: Buffer.from(Array.from({ length: 100_000 }, (_, i) => i % 256)),
    };
    for (const [name, body] of Object.entries(bodies)) {
      const headers = { "x-github-event": name, "x-github-delivery": name, "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}` };
      assert.equal((await fetch(`${server.ingress}repo`, { method: "POST", headers, body })).status, 200);
      await page.goto(`events?type=${name}`);
      await page.locator("tbody a").click();
      await see(page, "Only the start of this body is shown");
      assert.ok((await page.content()).length < 600_000, name);
      const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download the body")]);
      assert.ok(readFileSync(await download.path()).equals(body), name);
    }
    await inspect(page, "binary");
  });
});
