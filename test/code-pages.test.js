/** The pages of `explain --html` and `profile --html`, in a real browser. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { find, IN_BROWSER, visit } from "./support/browser.js";
import { glasscl, scratchFolder } from "./support/command.js";

const HOSTILE = `</script><img src="x.png" onerror="console.log(1)">`;

const kernelWith = (body) => `kernel void k(global float* x, int n) { // ${HOSTILE}
  float a = x[get_global_id(0)];
${body}
  for (int i = 0; i < n; i++)
    a = sqrt(a + 1.5f);
  x[get_global_id(0)] = a;
}`;

function pageOf(tool, source, tier) {
  const cwd = scratchFolder({ "k.cl": source });
  const launch = `k.cl --global 1024 -a x.length=1024 -a n=200 --tier ${tier} --html page.html`;
  const { status, stderr } = glasscl([tool, ...launch.split(" ")], { cwd });
  assert.equal(status, 0, stderr);
  return visit(join(cwd, "page.html"), { viewport: { width: 1600, height: 900 } });
}

const lit = async (column) => (await column.locator(".strong code").allTextContents()).join("\n");

test("explain: a source line lights up its IR, its block and its assembly", IN_BROWSER, async () => {
  const { page, columns, problems } = await pageOf("explain", kernelWith(""), "quick");
  const [source, ir, graph, assembly] = columns;
  assert.ok((await source.textContent()).includes(HOSTILE));
  await source.getByText("sqrt(a").click();
  assert.match(await lit(ir), /@_Z4sqrtf/);
  assert.match(await lit(graph), /^for\.body/);
  assert.match(await lit(assembly), /sqrtps/);

  const [option] = await ir.locator("option", { hasText: "after vectorize" }).all();
  await ir.getByRole("combobox").selectOption(await option.getAttribute("value"));
  await find(ir, "x float> @llvm.sqrt.v");
  assert.match(await ir.locator(".selected.good").textContent(), /^\+.*<\d+ x float>/);
  assert.match(await lit(source), /a = sqrt/);
  await find(ir, "call float @llvm.sqrt.f32");
  assert.match(await ir.locator(".selected.bad").textContent(), /^−/);

  await source.getByText("= a;").click();
  assert.match(await page.locator("aside").textContent(), /k\.cl:6.*contiguous/);
  assert.deepEqual(problems, []);
});

test("profile: it opens at the hottest line, and a block leads to its source", IN_BROWSER, async () => {
  const { page, columns, problems } = await pageOf("profile", kernelWith(""), "quick");
  const [source, graph, assembly] = columns;
  assert.ok((await source.textContent()).includes(HOSTILE));
  assert.match(await page.locator("aside").textContent(), /k\.cl:5.* in 204,800 executions/);
  assert.match(await lit(assembly), /sqrtps/);
  await graph.getByText("for.end").click();
  assert.match(await lit(source), /= a;/);
  assert.deepEqual(problems, []);
});

for (const tool of ["explain", "profile"]) {
  test(`${tool}: with 5,000 lines, the page holds only what is in view`, IN_BROWSER, async () => {
    const line = (index) =>
      index % 25 ? `  a = a * 0.5f + ${index}.5f;` : `  if (n == ${index}) x[${index % 1024}] = a;`;
    const body = Array.from({ length: 5000 }, (_, index) => line(index + 201)).join("\n");
    const { page, columns, problems } = await pageOf(tool, kernelWith(body), "scalar");
    await find(columns[0], "sqrt(a");
    assert.match(await lit(columns.at(-2)), /^for\.body/);
    assert.match(await lit(columns.at(-1)), /sqrtss/);
    assert.ok((await page.locator(".row").count()) < 500);
    assert.deepEqual(problems, []);
  });
}
