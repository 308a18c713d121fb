/** Opens pages in headless Chromium. */
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { findOnPath, unlessInstalled } from "./command.js";

/** The options of a test that needs the browser. */
export const IN_BROWSER = { skip: unlessInstalled("chromium") };

let browser;
after(() => browser?.close());

/** `problems` collects errors, and requests for anything but the page itself. */
export async function visit(path, options) {
  browser ??= await chromium.launch({ executablePath: findOnPath("chromium") });
  const page = await browser.newPage(options);
  const url = pathToFileURL(path).href;
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
  await page.goto(url);
  return { page, columns: await page.locator(".column").all(), problems };
}

export async function find(column, text) {
  await column.getByRole("searchbox").fill(text);
  await column.getByRole("searchbox").press("Enter");
}
