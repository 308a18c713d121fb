// Source to portable IR: build options, diagnostics, headers and signatures.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { compileProgram } from "../dist/compiler/compile-program.js";
import { Context } from "../dist/llvm/index.js";
import { translateBuildOptions } from "../dist/opencl/build-options.js";
import { spellFunction } from "../dist/opencl/mangling.js";
import { scratchFolder } from "./support/command.js";

const build = (source, more = {}) =>
  compileProgram({ source, file: "my kernel.cl", directory: "/nowhere", options: "", ...more }, { verify: true });

function irOf(source, options = "", more = {}) {
  const context = new Context();
  const text = context.parse(build(source, { options, ...more }).bitcode).toString();
  context[Symbol.dispose]();
  return text;
}

for (const [options, flags] of [
  ["", []],
  [" -D A -DB=2\n-U C\t-w ", ["-DA", "-DB=2", "-UC", "-w"]],
  [`-D 'SUM(a, b)=a + b' -D NAME=\\"x\\" -D Q(x)=#x`, ["-DSUM(a, b)=a + b", '-DNAME="x"', "-DQ(x)=#x"]],
  [`-I "my headers" -I/abs -I @file -I -load`, ["-I/base/my headers", "-I/abs", "-I/base/@file", "-I/base/-load"]],
  ["-cl-mad-enable -cl-std=CL3.0", ["-cl-std=CL3.0"]],
]) {
  test(`build options ${JSON.stringify(options)}`, () => {
    assert.deepEqual(translateBuildOptions(options, "/base"), flags);
  });
}

for (const [options, message] of [
  ["-cl-fast", /unknown build option "-cl-fast"/],
  ["-Xclang -load", /unknown build option "-Xclang"/],
  ["@file", /unknown build option "@file"/],
  ["toString", /unknown build option/],
  ["-cl-std=CL9", /unknown build option "-cl-std=CL9".*-cl-std=CL3\.0/],
  ["-D -load", /-D takes NAME or NAME=VALUE/],
  ["-I", /-I takes a folder/],
  ['-D "A', /end inside a quotation/],
]) {
  test(`bad build options ${JSON.stringify(options)}`, () => {
    assert.throws(() => build("", { options }), { name: "CompileError", message });
  });
}

test("NAN is a constant expression", () => {
  const source = "constant float t[] = { 1, NAN }; kernel void k(global float* p) { *p = t[get_global_id(0)]; }";
  assert.match(irOf(source), /float 0x7FFFFFFFE0000000\]/);
});

const REFUSED = {
  "a syntax error": ["kernel void k() {\n  int a = b;\n}", /^my kernel\.cl:2:11: error: .*undeclared identifier 'b'/],
  "an error after a BOM and CRLFs": ["\uFEFF// é\r\nkernel void k() {\r\n  oops;\r\n}", /^my kernel\.cl:3:3: error/],
  "an undefined function": ["int f(int);\nkernel void k() {\n  f(1);\n}", /^my kernel\.cl:3:3: .*'f' is not defined/],
  "an undefined overload": [
    "__attribute__((overloadable)) float4 f(float4, global int*);\nkernel void k() { f((float4)1, 0); }",
    /:2:19: .*'f\(float4, global int\*\)' is not defined/,
  ],
  "an undefined variable": ["extern constant int c;\nkernel void k(global int* p) { *p = c; }", /:2:\d+: .*'c'/],
  recursion: [
    "int g(int);\nint f(int n) { return g(n); }\nint g(int n) { return f(n); }\nkernel void k() { f(1); }",
    /:3:23: .*recursion: f calls g calls f/,
  ],
  "inline assembly": ['kernel void k() {\n  __asm__("nop");\n}', /:2:3: .*inline assembly/],
};
for (const [name, [source, message]] of Object.entries(REFUSED)) {
  test(`refuses ${name} at its line`, () => assert.throws(() => build(source), { name: "CompileError", message }));
}

test("warnings go to the log, unless -w hides them or -Werror makes them errors", () => {
  const source = "kernel void k(global char* p) { *p = 300; }";
  assert.match(build(source).log, /^my kernel\.cl:1:38: warning/);
  assert.equal(build(source, { options: "-w" }).log, "");
  assert.throws(() => build(source, { options: "-Werror" }), { name: "CompileError" });
});

test("headers are found beside the source first, and recorded", () => {
  const files = { "sub dir/a.h": '#include "b.h"\n', "a.h": "#error wrong one\n", "more/b.h": "#define B 1\n" };
  const directory = scratchFolder(files);
  const request = { file: "sub dir/k.cl", directory, options: "-I more" };
  const { headers, log } = build('#include "a.h"\nconstant int b = B;', request);
  assert.equal(log, "");
  assert.deepEqual(headers, {
    [join(directory, "sub dir/a.h")]: files["sub dir/a.h"],
    [join(directory, "more/b.h")]: files["more/b.h"],
  });
});

test("given headers need not be on disk", () => {
  const headers = { "/nowhere/lib/name.h": "#define NAME given\n" };
  const artifact = build('#include "lib/name.h"\nkernel void NAME() {}', { headers });
  assert.equal(artifact.kernels[0].name, "given");
  assert.deepEqual(artifact.headers, headers);
});

test("a program's own overload hides no built-in, even from a header", () => {
  const own = "__attribute__((overloadable)) float abs(float x) { return -x; }";
  const kernel = "kernel void k(global int* p, global float* f) { *p = abs(*p), *f = abs(*f); }";
  const included = { headers: { "/nowhere/own.h": own } };
  for (const [source, more] of [
    [own, {}],
    ['#include "own.h"', included],
  ]) {
    assert.deepEqual(irOf(`${source}\n${kernel}`, "", more).match(/(?<=call .*)@_Z3abs\w/g), ["@_Z3absi", "@_Z3absf"]);
  }
});

test("translation units link, and may not clash", () => {
  const caller = "int f(void);\nkernel void k(global int* p) { *p = f(); }";
  const library = { source: "int f(void) { return 1; }", file: "f.cl", directory: "/nowhere", options: "" };
  assert.deepEqual(build(caller, { syntaxOnly: true }).kernels, []);
  assert.equal(build(caller, { linkWith: [library] }).kernels[0].name, "k");
  assert.throws(() => build(caller, { linkWith: [library, library] }), /'f' is defined in two/);
});

test("a signature has names, layouts and offsets", () => {
  const [kernel] = build(`
    typedef enum { A } Kind;
    typedef struct { char c; float3 v; short m[2][3]; union { Kind k; float f; }; long end; } Item;
    __attribute__((reqd_work_group_size(8, 2, 1)))
    kernel void k(uchar u, Item item, constant half* restrict h, local volatile long2* l, global void* raw) {
      local float tile[5];
      tile[u] = 0;
    }`).kernels;
  const scalar = (name, size) => ({ kind: "scalar", scalar: name, size });
  const row = { kind: "array", element: scalar("short", 2), length: 3, size: 6 };
  const fields = [
    { name: "c", offset: 0, type: scalar("char", 1) },
    { name: "v", offset: 16, type: { kind: "vector", scalar: "float", lanes: 3, size: 16 } },
    { name: "m", offset: 32, type: { kind: "array", element: row, length: 2, size: 12 } },
    { name: "k", offset: 44, type: scalar("uint", 4) },
    { name: "f", offset: 44, type: scalar("float", 4) },
    { name: "end", offset: 48, type: scalar("long", 8) },
  ];
  assert.deepEqual(kernel.parameters[1].type, { kind: "struct", name: "Item", size: 64, fields });
  assert.deepEqual(
    kernel.parameters.map(({ name, kind, typeName, qualifiers, offset }) => [name, kind, typeName, qualifiers, offset]),
    [
      ["u", "value", "uchar", [], 0],
      ["item", "value", "Item", [], 64],
      ["h", "buffer", "half*", ["const", "restrict"], 128],
      ["l", "local", "long2*", ["volatile"], 136],
      ["raw", "buffer", "void*", [], 144],
    ],
  );
  assert.deepEqual([kernel.argumentBytes, kernel.localBytes, kernel.requiredLocalSize], [152, 20, [8, 2, 1]]);
  assert.equal(kernel.location.line, 5);
});

test("a buffer is unread only if no path may read it", () => {
  const bodies = {
    "p[0] = 1;": true,
    "vstore4((float4)1, 0, p);": true,
    "p[0] += 1;": false,
    "p[0] = vload4(1, p).x;": false,
    "atomic_xchg(p, 1.0f);": false,
    "p[0] = *(global float*)(ulong)p;": false,
  };
  const source = Object.keys(bodies).map((body, index) => `kernel void k${index}(global float* p) { ${body} }`);
  const unread = build(source.join("\n")).kernels.map(({ parameters }) => parameters[0].unread === true);
  assert.deepEqual(unread, Object.values(bodies));
});

test("a buffer is written if any path may write it, whatever its qualifiers", () => {
  const bodies = {
    "out[0] = p[1] + vload4(0, p).x;": false,
    "out[0] = *after(p);": false,
    "out[0] = p == out;": false,
    "*(global float*)p = 1;": true,
    "*(global float*)after(p) = 1;": true,
    "global float* q = out[0] > 0 ? out : (global float*)p; q[1] = 1;": true,
    "vstore4((float4)1, 0, (global float*)p);": true,
    "atomic_inc((global int*)p);": true,
    "*(global float*)(ulong)p = 1;": true,
    "global float* all[1] = {(global float*)p}; *all[(int)out[0]] = 1;": true,
    "sincos((float2)1, (global float2*)p);": true,
  };
  const source = Object.keys(bodies).map(
    (body, index) => `static const global float* after${index}(const global float* p) { return p + 1; }
      kernel void k${index}(const global float* p, global float* out) { ${body.replace("after", `after${index}`)} }`,
  );
  const written = build(source.join("\n")).kernels.map(({ parameters }) => parameters[0].written);
  assert.deepEqual(written, Object.values(bodies));
});

test("a kernel observes groups only through ids, sizes, barriers and local memory", () => {
  const bodies = {
    "*p = get_global_id(0) + get_global_size(1) + get_global_offset(0) + get_work_dim();": false,
    "*p = lane();": true,
    "*p = get_num_groups(0);": true,
    "barrier(0);": true,
    "local int x; *p = atomic_inc(&x);": true,
  };
  const source = Object.keys(bodies).map((body, index) => `kernel void k${index}(global int* p) { ${body} }`);
  const { kernels } = build(`inline int lane() { return get_local_id(0); }\n${source.join("\n")}`);
  assert.deepEqual(
    kernels.map((kernel) => kernel.observesGroups),
    Object.values(bodies),
  );
});

test("atomics are instructions with their order and scope", () => {
  const expected = {
    "atomic_min((global uint*)g, 1u)": /atomicrmw umin ptr addrspace\(1\) %\w+, i32 1 monotonic/,
    "atom_dec((local long*)l)": /atomicrmw sub ptr addrspace\(3\) %\w+, i64 1 syncscope\("workgroup"\) monotonic/,
    "atomic_fetch_or(g, 2)": /atomicrmw or ptr %\w+, i32 2 seq_cst/,
    "atomic_load_explicit(g, memory_order_acquire, memory_scope_work_group)": /load atomic .*\("workgroup"\) acquire/,
    "atomic_store_explicit(g, 3, (memory_order)e)": /store atomic i32 3, ptr %\w+ seq_cst/,
    "atomic_compare_exchange_weak_explicit(g, &e, 4, memory_order_acq_rel, memory_order_relaxed)":
      /cmpxchg .*, i32 4 acq_rel monotonic/,
    "atomic_work_item_fence(1, memory_order_release, memory_scope_work_item)": /fence .*"singlethread"\) release/,
    "mem_fence(CLK_LOCAL_MEM_FENCE)": /fence syncscope\("workgroup"\) acq_rel/,
  };
  const body = Object.keys(expected).join(";\n");
  const text = irOf(`kernel void k(global atomic_int* g, local int* l, int e) { ${body}; }`, "-cl-std=CL3.0");
  for (const pattern of Object.values(expected)) assert.match(text, pattern);
});

test("fast-math flags come only from -cl-fast-relaxed-math", () => {
  const source = "kernel void k(global float* p) { p[0] = p[1] / p[2]; }";
  assert.match(irOf(source, "-cl-unsafe-math-optimizations -cl-finite-math-only"), /fdiv float/);
  assert.match(irOf(source, "-cl-fast-relaxed-math"), /fdiv reassoc nsz arcp contract afn float/);
});

test("mangled names read back, substitutions included", () => {
  const names = {
    _Z6sincosDv4_fPU3AS1S_: "sincos(float4, global float4*)",
    _Z12get_work_dimv: "get_work_dim()",
    _Z6remquoDv2_DhS_PDv2_i: "remquo(half2, half2, int2*)",
    _Z1fPVU7_AtomicfPff12memory_orderS4_: "f(atomic_float*, float*, float, memory_order, memory_order)",
    plain: "plain",
  };
  assert.deepEqual(Object.keys(names).map(spellFunction), Object.values(names));
});
