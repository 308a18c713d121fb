/**
 * `npm run bench:scaling`: how the compiler's time and memory grow with a kernel's size. Given a kind, a count and a
 * tier, it compiles that one kernel and prints what it took.
 */
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { compileKernel } from "../compiler/compile-kernel.js";
import { compileProgram } from "../compiler/compile-program.js";
import type { LaunchFacts, Tier } from "../opencl/artifact.js";
import { present } from "../support/errors.js";
import { formatTable } from "../support/terminal.js";

/** Each makes one statement of a long kernel. */
const KINDS: Record<string, (n: number) => string> = {
  arithmetic: (n) => `x = rotate(x, ${n % 31}u) + (y ^ ${n}); y = y * 3 + x;`,
  branches: (n) => `if (x & ${1 << (n % 30)}) y += in[i + ${n}]; else x ^= y + ${n};`,
  loops: (n) => `for (uint k = 0; k < (x & 7); k++) y += in[i + k] ^ ${n}; x += y;`,
  barriers: (n) =>
    `tile[t] = x; barrier(CLK_LOCAL_MEM_FENCE); x += tile[(t + ${n}) % 64]; barrier(CLK_LOCAL_MEM_FENCE);`,
  scatters: (n) => `out[(x + ${n}) & 65535] = y; x += in[(y + ${n}) & 65535]; y ^= x;`,
  calls: (n) => `x += as_uint(exp(as_float(y)) + log(as_float(x + ${n}))); y ^= x;`,
};
const COUNTS = [40, 400];
const TUNED: LaunchFacts = {
  compact: true,
  dimensions: 1,
  disjoint: true,
  global: [65536, 1, 1],
  local: [64, 1, 1],
  offset: [0, 0, 0],
};

function compileOne(kind: string, count: number, tier: Tier): void {
  const source = `kernel void long_kernel(global const uint* in, global uint* out) {
    local uint tile[64]; uint i = get_global_id(0), t = get_local_id(0), x = in[i], y = i;
    ${Array.from({ length: count }, (_, n) => present(KINDS[kind])(n)).join("\n")}
    out[i] = x + y; }`;
  const { bitcode, kernels } = compileProgram({ source, file: "long.cl", directory: "/", options: "" });
  compileKernel({ bitcode, kernel: present(kernels[0]), tier, facts: tier === "tuned" ? TUNED : { compact: true } });
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  console.log(JSON.stringify([(userCPUTime + systemCPUTime) / 1e6, maxRSS / 1024]));
}

/** Processor seconds, and megabytes at the peak. */
function cost(kind: string, count: number, tier: Tier): [number, number] {
  const words = [fileURLToPath(import.meta.url), kind, `${count}`, tier];
  return JSON.parse(execFileSync(process.execPath, words, { encoding: "utf8" }));
}

function compare(kind: string, tier: Tier): string[] {
  const [base, small, large] = [0, ...COUNTS].map((count) => cost(kind, count, tier));
  const cells = ([0, 1] as const).flatMap((measure) => {
    const [few = 0, many = 0] = [small, large].map((costs) => present(costs)[measure] - present(base)[measure]);
    return [few.toFixed(2 - 2 * measure), many.toFixed(2 - 2 * measure), `${(many / few).toFixed(1)}x`];
  });
  return [kind, tier, ...cells];
}

const [kind, count, tier] = process.argv.slice(2);
if (kind) compileOne(kind, Number(count), tier as Tier);
else {
  const titles = ["s", "MB"].flatMap((unit) => [...COUNTS.map((count) => `${unit} for ${count}`), "growth"]);
  const rows = Object.keys(KINDS).flatMap((kind) => [compare(kind, "quick"), compare(kind, "tuned")]);
  console.log(formatTable([["statements", "tier", ...titles], ...rows], "llrrrrrr"));
}
