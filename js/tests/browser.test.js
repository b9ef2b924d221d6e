// Everything runs on the page's main thread.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { buildSync } from "esbuild";
import { browse, browsers } from "./browsers.js";
import { project } from "./installed.js";
import { PROBE, fuses } from "./wat.js";

const { cases } = await import(join(project, "cases.js"));
buildSync({
  entryPoints: [join(project, "cases.js")],
  outfile: join(project, "bundle.js"),
  bundle: true,
  minify: true,
  format: "iife",
  globalName: "bundle",
});

for (const [name, { executablePath }] of Object.entries(browsers)) {
  describe(name, { skip: !executablePath && "it is not installed" }, () => {
    let browser, page;
    before(async () => {
      browser = await browse(name, project);
      page = await browser.open("cases.html");
    });
    after(() => browser?.close());

    test("takes the table kernel only with a fused multiply-add", async (t) => {
      const isFused = await page.evaluate(fuses, PROBE);
      t.diagnostic(`${name} ${browser.version} ${isFused ? "has" : "lacks"} one`);
      assert.equal(await page.evaluate(async () => (await import("./cases.js")).hasTables()), isFused);
    });

    for (const name of Object.keys(cases)) {
      test(name, () => page.evaluate(async (name) => (await import("./cases.js")).cases[name](), name));
    }

    test("bundled into a classic script", async () => {
      const page = await browser.open("cases.html");
      await page.addScriptTag({ url: "bundle.js" });
      await page.evaluate(() =>
        ["every small case", "Modulus"].forEach((name) => globalThis.bundle.cases[name]()),
      );
    });

    // It takes seconds, and nothing in it depends on the browser.
    if (name !== "Chromium") return;
    test("the timing page fills its table", async () => {
      const page = await browser.open("examples/timing.html");
      await page.locator("button").click();
      await page.waitForSelector("::-p-text(Done)");
      const rows = await page.$$eval("tbody tr", (rows) => rows.map((row) => row.innerText));
      assert.equal(rows.length, 4);
      rows.forEach((row) => assert.match(row, /^\d+\t\d+\t[\d.]+\t[\d.]+\t[\d.]+×$/));
    });
  });
}
