// One Chromium for all the tests, and the checks that every page must pass.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

const wide = { width: 1280, height: 800 };
const narrow = { width: 375, height: 700 };

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  // No name resolves, so the browser reaches nothing but the tests' own servers.
  args: ["--disable-gpu", "--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
after(() => browser.close());

/** Opens a page as a new visitor. The test fails on a script error, a dialog, or anything that the CSP had to block. */
export async function open(t, url, options = {}) {
  const context = await browser.newContext({ viewport: wide, locale: "en-GB", timezoneId: "Asia/Tokyo", baseURL: url, ...options });
  context.setDefaultTimeout(120_000); // for a machine under load
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Checks the page with axe, wide and light and then narrow and dark. With SCREENSHOTS=DIR it saves both views. */
export async function inspect(page, name) {
  await page.evaluate(axe.source);
  for (const [viewport, colorScheme] of [[wide, "light"], [narrow, "dark"]]) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    if (process.env.SCREENSHOTS) {
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${viewport.width}.png`), fullPage: true, caret: "initial" });
    }
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
    assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), [], `${name}, ${colorScheme}`);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is wider than ${viewport.width} pixels`);
  }
  await page.setViewportSize(wide);
  await page.emulateMedia({ colorScheme: "light" });
}

/** Waits for some text to be visible. */
export const see = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();

/** Clicks the first link, button or summary with a name, and waits for any page that this loads. */
export async function press(scope, name) {
  const control = scope.locator("a, button, summary").filter({ hasText: name, visible: true }).first();
  await control.click();
  await control.page().waitForLoadState();
}

/** Fills in fields, by their labels. */
export async function fill(scope, fields) {
  for (const [label, value] of Object.entries(fields)) {
    await scope.getByLabel(new RegExp(`^\\s*${label}`)).filter({ visible: true }).first().fill(value);
  }
}

export const card = (page, text) => page.locator(".card").filter({ hasText: text }).first();
