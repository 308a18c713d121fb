/** The HTML page, in a real browser. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { renderPage } from "../dist/tools/page/page.js";
import { findProgram } from "../dist/tools/tblgen/invocation.js";
import { scratchFolder } from "./support/command.js";
import { FIXTURES, INCLUDE, tblgen } from "./support/tblgen.js";

let browser;
before(async () => {
  browser = await chromium.launch({ executablePath: findProgram("chromium") });
});
after(() => browser.close());

/** `problems` collects errors, and requests for anything but the page itself. */
async function visit(path, options) {
  const page = await browser.newPage(options);
  const url = pathToFileURL(path).href;
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
  await page.goto(url);
  const [left, right] = [0, 1].map((index) => page.locator(".column").nth(index));
  return { page, left, right, problems };
}

async function find(column, text) {
  await column.getByRole("searchbox").fill(text);
  await column.getByRole("searchbox").press("Enter");
}

const HOSTILE = `</script><!--<script><img src="x.png" onerror="console.log(1)"> & $' 漢字`;

test("a long page draws only the lines in view, keeps text as text, and has both themes", async () => {
  const lines = Array.from({ length: 100_000 }, (_, index) => `line ${index + 1}`);
  const card = { title: HOSTILE, code: HOSTILE, text: HOSTILE, places: [{ span: [1, 5, 5], text: HOSTILE }] };
  const html = renderPage({
    title: HOSTILE,
    subtitle: HOSTILE,
    hint: HOSTILE,
    listings: [
      { title: HOSTILE, language: "opencl", lines: [HOSTILE], margin: [HOSTILE], heat: [0.5] },
      { title: "long", language: "llvm", lines },
    ],
    columns: [[0], [1]],
    links: [
      {
        spans: [
          [0, 1, 1],
          [1, 99_990, 99_991],
        ],
        card,
      },
    ],
  });
  const { page, left, right, problems } = await visit(join(scratchFolder({ "page.html": html }), "page.html"), {
    colorScheme: "dark",
  });
  assert.equal(await left.locator(".row code").textContent(), HOSTILE);
  await left.locator(".row").click();
  assert.deepEqual(await right.locator(".strong code").allTextContents(), ["line 99990", "line 99991"]);
  assert.ok((await right.locator(".row").count()) < 200);
  assert.equal(await page.locator("h2").textContent(), HOSTILE);
  await page.locator(".place").click();
  assert.equal(await right.locator(".cursor code").textContent(), "line 5");

  const brightness = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
  assert.ok((await brightness()) < 50);
  await page.getByLabel("Light or dark").click();
  assert.ok((await brightness()) > 200);
  assert.deepEqual([problems, await page.locator("img").count()], [[], 0]);
});

test("the page of glasscl tblgen links both ways", async () => {
  const cwd = scratchFolder();
  tblgen(["-gen-op-decls", "-I", INCLUDE, join(FIXTURES, "Shapes.td"), "--what", "Shapes_GirthOp", "--html"], { cwd });
  const { page, left, right, problems } = await visit(join(cwd, "Shapes.html"));
  await find(right, "LogicalResult verify();");
  assert.deepEqual(await left.locator(".strong code").allTextContents(), ["let hasVerifier = 1 in"]);
  assert.match(await page.locator("aside").textContent(), /Shapes_GirthOp.hasVerifierconfirmed/);
  await find(left, "countSides");
  assert.match((await right.locator(".strong code").allTextContents()).join(), /static int countSides/);
  assert.deepEqual(problems, []);
});
