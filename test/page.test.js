/** The HTML page, in a real browser. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { renderPage } from "../dist/tools/page/page.js";
import { find, IN_BROWSER, visit } from "./support/browser.js";
import { scratchFolder } from "./support/command.js";
import { FIXTURES, INCLUDE, tblgen } from "./support/tblgen.js";

const HOSTILE = `</script><!--<script><img src="x.png" onerror="console.log(1)"> & $' 漢字`;

test("a long page draws only the lines in view, keeps text as text, and has both themes", IN_BROWSER, async () => {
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
  const {
    page,
    columns: [left, right],
    problems,
  } = await visit(join(scratchFolder({ "page.html": html }), "page.html"), {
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

test("the page of glasscl tblgen links both ways", IN_BROWSER, async () => {
  const cwd = scratchFolder();
  tblgen(["-gen-op-decls", "-I", INCLUDE, join(FIXTURES, "Shapes.td"), "--what", "Shapes_GirthOp", "--html"], { cwd });
  const {
    page,
    columns: [left, right],
    problems,
  } = await visit(join(cwd, "Shapes.html"));
  await find(right, "LogicalResult verify();");
  assert.deepEqual(await left.locator(".strong code").allTextContents(), ["let hasVerifier = 1 in"]);
  assert.match(await page.locator("aside").textContent(), /Shapes_GirthOp.hasVerifierconfirmed/);
  await find(left, "countSides");
  assert.match((await right.locator(".strong code").allTextContents()).join(), /static int countSides/);
  assert.deepEqual(problems, []);
});
