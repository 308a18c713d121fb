/** What the NVPTX target makes, as far as that can be judged without a GPU. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { compileKernel } from "../dist/compiler/compile-kernel.js";
import { compileProgram } from "../dist/compiler/compile-program.js";
import { CONSTANTS, FUNCTIONS } from "../dist/runtime/cuda/driver.js";
import { findToolchain } from "../dist/support/toolchain.js";
import counting from "../dist/tools/profile/counting-plugin.js";
import timestamps from "../dist/tools/profile/timestamp-plugin.js";
import { readSubject } from "../dist/tools/subject/open.js";
import { findOnPath, glasscl, ROOT, scratchFolder, unlessInstalled } from "./support/command.js";

function ptxOf(
  source,
  { options = "-cl-std=CL3.0", file = "k.cl", facts = {}, verify = false, plugins, tier = "quick" } = {},
) {
  const { bitcode, kernels } = compileProgram({ source, file, directory: ROOT, options, target: "nvptx64" });
  const [kernel, ...others] = kernels;
  return compileKernel({ bitcode, kernel, others, tier, facts, gpu: "sm_90", emit: "asm", verify }, { plugins }).text;
}

const WITH_PTXAS = { skip: unlessInstalled("ptxas") };

function assemble(ptx) {
  const cwd = scratchFolder({ "k.ptx": ptx });
  const { status, stderr } = spawnSync("ptxas", ["-arch=sm_90", "-O0", "k.ptx"], { cwd, encoding: "utf8" });
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
}

for (const folder of ["bench/workloads", "test/cases"]) {
  for (const name of readdirSync(join(ROOT, folder)).filter((file) => file.endsWith(".json"))) {
    const { source: file, options } = readSubject(join(ROOT, folder, name));
    const source = readFileSync(file, "utf8");
    if (/\bimage\dd|\bpipe\b|enqueue_kernel/.test(source)) continue;
    test(`ptxas accepts ${folder}/${name}`, WITH_PTXAS, () => assemble(ptxOf(source, { file, options })));
  }
}

const explicit = (order, scope) => `memory_order_${order}, memory_scope_${scope}`;
const ATOMICS = {
  [`atomic_fetch_add_explicit(g, 1, ${explicit("relaxed", "work_group")})`]: "atom.relaxed.cta.global.add.u32",
  [`atomic_fetch_or_explicit(g, 2, ${explicit("acquire", "sub_group")})`]: "atom.acquire.cta.global.or.b32",
  [`atomic_fetch_sub_explicit(g, 1, ${explicit("release", "device")})`]: "atom.release.gpu.global.add.u32",
  [`atomic_fetch_max_explicit(g, 1, ${explicit("acq_rel", "all_devices")})`]: "atom.acq_rel.sys.global.max.s32",
  "atomic_fetch_min(wide, 1UL)": "fence.sc.gpu; atom.acquire.gpu.global.min.u64",
  "atomic_exchange((global atomic_float*)g, 1.0f)": "fence.sc.gpu; atom.acquire.gpu.global.exch.b32",
  [`atomic_fetch_xor_explicit(l, 1, ${explicit("release", "device")})`]: "atom.release.gpu.shared.xor.b32",
  [`atomic_fetch_and_explicit(*flag ? (atomic_int*)g : l, 1, ${explicit("acquire", "device")})`]:
    "atom.acquire.gpu.and.b32",
  "atomic_inc((global int*)g)": "atom.relaxed.gpu.global.add.u32",
  "atomic_cmpxchg((local int*)l, 1, 2)": "atom.relaxed.cta.shared.cas.b32",
  [`atomic_compare_exchange_strong_explicit(g, &old, 1, memory_order_acq_rel, ${explicit("relaxed", "work_group")})`]:
    "atom.acq_rel.cta.global.cas.b32",
  [`atomic_load_explicit(g, ${explicit("acquire", "device")})`]: "ld.acquire.gpu.global.b32",
  [`atomic_store_explicit(g, 1, ${explicit("release", "work_group")})`]: "st.release.cta.global.b32",
  [`atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, ${explicit("seq_cst", "all_devices")})`]: "fence.sc.sys",
  "mem_fence(CLK_LOCAL_MEM_FENCE)": "fence.acq_rel.cta",
};

test("atomics keep their orders and their scopes", async (t) => {
  const ptx = ptxOf(
    `kernel void k(global atomic_int* g, global atomic_ulong* wide, local atomic_int* l, global int* flag) {
      int old = 0; ${Object.keys(ATOMICS).join(";\n")};
    }`,
    { verify: true },
  );
  assert.deepEqual(
    ptx.match(/(fence\.sc\.\w+; )?\b(atom|fence|(ld|st)\.(acquire|release))\.[\w.]+/g),
    Object.values(ATOMICS),
  );
  await t.test("and ptxas accepts them", WITH_PTXAS, () => assemble(ptx));
});

test("halves, odd types and odd names assemble, with lines and without debug sections", WITH_PTXAS, () => {
  const source = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    constant char text[] = "addrspace(4)";
    kernel void größe(global half4* h, global long* n, char3 c, half x) {
      local half täble[8];
      täble[get_local_id(0)] = sub_group_reduce_max(x);
      *h = fmod(exp(*h), täble[c.z]) + convert_half4_rtz(native_sin((float4)x));
      *n = mul_hi(*n, n[1]) + mad_sat(n[2], n[3], (long)text[*n]);
    }
    kernel void _(global double* d) { *d = lgamma(*d) + remainder(d[1], d[2]); }`;
  const ptx = ptxOf(source, { file: 'my "é" folder/k.cl', options: "-cl-std=CL3.0 -g", verify: true });
  assert.match(ptx, /^\.target sm_90$/m);
  assert.match(ptx, /\.loc\s+1 6 \d+/);
  assert.ok(ptx.includes([...Buffer.from("addrspace(4)")].join(", ")));
  assemble(ptx);
});

test("the profiler's probes assemble", WITH_PTXAS, () => {
  const ptx = ptxOf("kernel void k(global int* p) { if (*p) p[1]++; }", {
    plugins: [counting, timestamps],
    verify: true,
  });
  assert.match(ptx, /%clock64/);
  assemble(ptx);
});

test("facts become constants, and only what nothing writes takes the read-only cache", () => {
  const source =
    "kernel void k(global int* in, global int* out, int n) { out[get_global_id(0)] += in[get_local_size(0)] * n; }";
  const facts = { global: [640, 1, 1], local: [64, 1, 1], offset: [0, 0, 0], evenGroups: true, integers: { 2: 77n } };
  const ptx = ptxOf(source, { facts: { ...facts, disjoint: true } });
  assert.match(ptx, /\.reqntid 64, 1, 1/);
  assert.match(ptx, /, 77,/);
  assert.doesNotMatch(ptx, /ld\.param.*param_[23]|exit/);
  assert.deepEqual(ptx.match(/ld\.global(\.nc)?/g).sort(), ["ld.global", "ld.global.nc"]);
  assert.doesNotMatch(ptxOf(source, { facts }), /\.nc/);
});

test("a hot loop has several loads under way, unless it asks not to be unrolled", () => {
  const loadsOf = (pragma) => {
    const source = `kernel void k(global float4* p) { float4 sum = 0;\n${pragma}\nfor (int i = 1; i <= 4000; i++) sum += rsqrt(p[i]); *p = sum; }`;
    return ptxOf(source, { tier: "tuned" }).match(/ld\.global/g).length;
  };
  assert.deepEqual(["", "#pragma unroll 1"].map(loadsOf), [8, 1]);
});

test("a local vector of three has room for the four lanes that are stored", () => {
  const source = "kernel void k(global float3* p) { local float3 v; if (p[1].x) v = *p; barrier(1); p[2] = v; }";
  assert.match(ptxOf(source), /\.shared \.align 16 \.b8 k_\$_v\[16\];/);
});

const REFUSED = [
  ["kernel void k(read_only image2d_t image) {}", /k\.cl:1:1: .*not support images/],
  ["kernel void k(write_only pipe int p) {\n int x = 1; write_pipe(p, &x); }", /k\.cl:2:\d+: .*not support pipes/],
  ["kernel void k(queue_t q) {}", /not support device enqueue/],
  ["kernel void k() { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{}); }", /not support enqueue_kernel/],
  ["kernel void k(int i) { local int t[20000]; t[i] = 1; }", /80000 bytes of local variables .*, and a GPU has 49152/],
  [
    "__attribute__((intel_reqd_sub_group_size(64))) kernel void k() { sub_group_barrier(0); }",
    /64 work-items in a sub-group/,
  ],
];
for (const [source, message] of REFUSED) {
  test(`refuses ${source}`, () => assert.throws(() => ptxOf(source), { name: "CompileError", message }));
}

test("glasscl compile writes every kernel for the chosen architecture", () => {
  const cwd = scratchFolder({
    "k.cl": "kernel void a(global int* p) { *p = 1; }\nkernel void b(global int* p) { *p = 2; }",
  });
  const { stdout } = glasscl(["compile", "k.cl", "--target", "nvptx64", "--gpu", "sm_86", "-o", "k.ptx"], { cwd });
  assert.equal(stdout, "k.ptx: 2 kernels (a, b)\n");
  assert.deepEqual(readFileSync(join(cwd, "k.ptx"), "utf8").match(/\.(target|entry) \w+/g), [
    ".target sm_86",
    ".entry a",
    ".entry b",
  ]);
});

test("a loop that cannot be unrolled as it asks is no cause for noise", () => {
  const cwd = scratchFolder({ "k.cl": "kernel void k(global int* p) {\n#pragma unroll\nwhile (*p++) barrier(0); }" });
  const { status, stderr } = glasscl(["compile", "k.cl", "-o", "k.ptx"], { cwd });
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
});

const ptxas = findOnPath("ptxas");
const folders = [ptxas && join(dirname(realpathSync(ptxas)), "../include"), "/usr/local/cuda/include"];
const header = folders.map((folder) => `${folder}/cuda.h`).find(existsSync);

test("each driver call and constant is as cuda.h has it", { skip: !header && "cuda.h is not installed" }, () => {
  const text = readFileSync(header, "utf8");
  const input = [
    ...Object.entries(FUNCTIONS).map(([name, types]) => `CUresult (*check_${name})(${types}) = ${name};`),
    ...Object.entries(CONSTANTS).map(([name, value]) => `_Static_assert(${name} == ${value}, "${name}");`),
  ].join("\n");
  const words = ["-fsyntax-only", "-Werror", "-include", header, "-x", "c", "-"];
  assert.equal(spawnSync(findToolchain().clang, words, { input, encoding: "utf8" }).stderr, "");
  // The symbol under a name that the header redefines is an older function.
  assert.deepEqual(
    Object.keys(FUNCTIONS).filter((name) => new RegExp(`#define ${name} .*_v\\d`).test(text)),
    [],
  );
});
