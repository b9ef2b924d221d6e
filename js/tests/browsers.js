import { once } from "node:events";
import { createServer } from "node:http";
import { launch } from "puppeteer-core";
import sirv from "sirv";
import which from "which";

const find = (...names) => names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);

/** How to start each browser. One that is not installed has no `executablePath`. */
export const browsers = {
  Chromium: {
    browser: "chrome",
    executablePath: process.env.CHROMIUM || find("chromium"),
    // Chromium refuses to start its sandbox as root.
    args: ["--disable-gpu", "--disable-quic", ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])],
  },
  Firefox: { browser: "firefox", executablePath: process.env.FIREFOX || find("firefox-esr", "firefox") },
};

/** Starts one of {@link browsers} without a window, and serves a folder to it on loopback. */
export async function browse(name, folder) {
  // On a busy machine, the start or one call may take minutes.
  const browser = await launch({ ...browsers[name], timeout: 180_000, protocolTimeout: 600_000 });
  // An isolated page gets a finer clock.
  const setHeaders = (response) =>
    response
      .setHeader("Cross-Origin-Opener-Policy", "same-origin")
      .setHeader("Cross-Origin-Embedder-Policy", "require-corp");
  const server = createServer(sirv(folder, { dev: true, setHeaders })).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    version: (await browser.version()).split("/")[1],
    async open(path) {
      const page = await browser.newPage();
      page.setDefaultTimeout(180_000);
      await page.goto(`http://127.0.0.1:${server.address().port}/${path}`);
      return page;
    },
    async close() {
      await browser.close();
      server.close();
    },
  };
}
