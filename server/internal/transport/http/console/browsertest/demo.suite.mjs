import assert from "node:assert/strict";
import { readdirSync, rmdirSync } from "node:fs";
import { after, before, describe, test } from "node:test";

import { card, fill, inspect, open, press, see } from "./browser.mjs";
import { startDemo } from "./servers.mjs";

describe("the demo", () => {
  let demo;
  before(async () => (demo = await startDemo()));
  after(async () => {
    assert.equal(await demo.stop(), 0);
    assert.deepEqual(readdirSync(demo.dir), []);
    rmdirSync(demo.dir);
  });

  test("the overview charts the traffic, and leads to what needs attention", async (t) => {
    const page = await open(t, demo.url);
    await see(page, "github/builds is held");
    for (const text of ["billing/receipts has 3 dead letters", "billing rejected 2 deliveries", "orders/warehouse is paused", "customers/*"]) {
      await see(page, text);
    }
    assert.match(await page.getByRole("img", { name: "Deliveries over time" }).getAttribute("aria-label"), /\d{3} accepted, [1-9]\d* duplicate/);
    await inspect(page, "overview");
    await press(page, "Last 24 hours");
    await see(page, "per 15 min");
    await press(page, "Inspect");
    await see(page, "Held since");
    await inspect(page, "inbox");
    await press(page, "Manage github");
    await see(page, "/hooks/github");
  });

  test("it works by keyboard", async (t) => {
    const page = await open(t, `${demo.url}events`);
    for (const key of ["Tab", "Enter", "Tab", "Tab"]) await page.keyboard.press(key); // The skip link, then past the live view's button.
    await page.keyboard.type("github\n");
    await page.waitForURL(/events\?endpoint=github$/);
  });

  test("events are searched by filters in the address, in the viewer's time zone", async (t) => {
    const page = await open(t, `${demo.url}events`);
    await inspect(page, "events");
    const first = await page.locator("tbody time").first().getAttribute("datetime");
    const inTokyo = new Date(Date.parse(first) + 9 * 3_600_000).toISOString().slice(11, 19);
    assert.ok((await page.locator("tbody time").first().textContent()).includes(inTokyo.replace(/^0/, "")));
    await press(page, "Next page");
    await see(page, "First page");
    assert.ok((await page.locator("tbody time").first().getAttribute("datetime")) < first);

    await press(page, "More filters");
    await fill(page, { Endpoint: " billing ", Type: "charge.*", "Body contains": "chf", Subscription: "ledger", From: "2020-01-01T09:00" });
    await page.getByLabel("State").selectOption("dead");
    await press(page, "Search");
    await page.waitForURL(/state=dead.*since=2020-01-01T00%3A00%3A00.000Z/);
    assert.equal(await page.locator("tbody tr").count(), 2);
    assert.equal(await page.getByLabel("From").inputValue(), "2020-01-01T09:00");
    await page.goto("events?since=yesterday");
    await see(page, "Since must be a time");
  });

  test("an event's page tells its story, and redrives and replays it", async (t) => {
    const page = await open(t, `${demo.url}events?state=dead&subscription=ledger`, { permissions: ["clipboard-read", "clipboard-write"] });
    await press(page, "evt_");
    for (const text of ["Attempt 4 failed · HTTP 500", "no exchange rate for CHF", '"currency": "chf"']) await see(page, text);
    await inspect(page, "event");
    // The label changes for only two seconds, which a test that polls could miss.
    const label = await page.getByRole("button", { name: "Copy as curl" }).evaluateHandle((button) => ({
      next: new Promise((resolve) => new MutationObserver(() => resolve(button.textContent)).observe(button, { childList: true })),
    }));
    await press(page, "Copy as curl");
    assert.equal(await label.evaluate(({ next }) => next), "Copied");
    const command = await page.evaluate(() => navigator.clipboard.readText());
    assert.match(command, /^printf '\{"id":"evt_.*\ncurl .*--header 'Content-Type: application\/json'/s);
    assert.doesNotMatch(command, /Host:|Content-Length:/);

    await press(page, "Redrive…");
    await press(page, "Redrive 1 event");
    await press(page, "Go back");
    await see(page, "Completed · HTTP 200");
    await press(page, "Replay…");
    await press(page, "Replay 1 event");
    await press(page, "Go back");
    await see(page, "ledger replay 1 completed");
  });

  test("dead letters are grouped by error, and discarded after a question", async (t) => {
    const page = await open(t, `${demo.url}dead`);
    const receipts = card(page, "billing/receipts");
    await see(receipts, '3 the destination answered 422: {"error":"customer … has no email address"}');
    await receipts.locator("summary").click();
    await inspect(page, "dead");
    await press(receipts, "Discard…");
    await see(page, "Discard 3 events?");
    await inspect(page, "bulk");
    await press(page, "Cancel");
    await press(receipts, "Discard all…");
    await press(page, "Discard 3 events");
    await see(page, "3 events discarded");
    await page.goto("events?state=discarded");
    assert.equal(await page.locator("tbody tr").count(), 3);
  });

  test("rejections are explained, and a recheck recovers those that a wrong secret lost", async (t) => {
    const page = await open(t, `${demo.url}rejections`);
    await see(card(page, "at billing"), "Proved cause");
    await press(card(page, "at orders"), "the latest at");
    await inspect(page, "rejections");
    await press(card(page, "at billing"), "Recheck…");
    await see(page, "2: still not valid");
    await press(page, "Go back");
    await press(card(page, "at orders"), "Recheck…");
    await press(page, /Recover \d+ deliveries/);
    await press(page, "Go back");
    await see(card(page, "at orders"), /\d+ recovered/);
  });

  test("subscriptions are paused and resumed, and a signed test event is sent", async (t) => {
    const page = await open(t, `${demo.url}endpoints`);
    await inspect(page, "endpoints");
    await press(page, "orders");
    await see(page, "Moving the warehouse's database");
    await inspect(page, "endpoint");
    await press(page, "Resume");
    await see(page, "running again");

    await page.goto("endpoint?endpoint=billing");
    assert.equal(await page.getByText(/^(Edit|Rotate|Delete)/).count(), 0, "an endpoint from the config file cannot be changed");
    assert.doesNotMatch(await page.content(), /whsec_/);
    const ledger = page.getByRole("region", { name: "Subscription ledger" });
    await press(ledger, "Pause");
    await fill(ledger, { Why: "Closing the books" });
    await press(ledger, "Pause ledger");
    await see(ledger, "Closing the books");
    await press(page, "Send a test event");
    await press(page, /^Send$/);
    await see(page, "ledger queued");
    await press(page, "Discard…");
    await press(page, "Discard 1 event");
    await press(page, "Go back");
    await see(page, "ledger discarded");
  });
});
