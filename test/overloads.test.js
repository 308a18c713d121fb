// Every overload that clang's header declares for the advertised features compiles and links.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { compileProgram } from "../dist/compiler/compile-program.js";
import { LANGUAGE_FLAGS } from "../dist/compiler/frontend/clang.js";
import { findToolchain } from "../dist/support/toolchain.js";

const DECLARATION = /__attribute__\(\(overloadable\)\)(?:\s*__attribute__\(\(\w+\)\))*\s*(\w+)\s*\(([^()]*)\)\s*;/g;
const NAMED = /^(.*[\s*])(?!(?:int|char|short|long)$)\w+$/s;

/** Each declaration as its name and the types of its parameters. */
function declarations(version) {
  const flags = [...LANGUAGE_FLAGS, `-cl-std=${version}`, "-E", "-P", "-"];
  const header = execFileSync(findToolchain().clang, flags, { input: "", encoding: "utf8", maxBuffer: 2 ** 26 });
  const typeOf = (parameter) => {
    const type = NAMED.exec(parameter)?.[1].trim();
    return type && !/^(const|(__)?(read|write)_(only|write))$/.test(type) ? type : parameter;
  };
  return [...header.matchAll(DECLARATION)].map(([, name, list]) => ({
    name,
    types: /^(void)?$/.test(list) ? [] : list.split(",").map((parameter) => typeOf(parameter.trim())),
  }));
}

// A program that may have overloads of its own is given clang's header in place of its table.
for (const [version, remark] of [
  ["CL1.2", ""],
  ["CL3.0", ""],
  ["CL3.0", "// overloadable"],
]) {
  test(`every overload of ${version} links, from clang's ${remark ? "header" : "table"}`, () => {
    const all = declarations(version);
    assert.ok(all.length > 10_000, `only ${all.length} declarations were found`);
    // Each type has one variable, whose value is of no account.
    const types = [...new Set(all.flatMap((overload) => overload.types))];
    const variables = types.map((type, index) => type.replace(/(\[\d\])?$/, ` v${index}$1`));
    const isHandle = (variable) => /image|sampler/.test(variable);
    const source = [
      remark,
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
      `kernel void k(${variables.filter(isHandle).join(", ")}) {`,
      ...variables.filter((variable) => !isHandle(variable)).map((variable) => `${variable};`),
      ...all.map(({ name, types: own }) => `${name}(${own.map((type) => `v${types.indexOf(type)}`)});`),
      "}",
    ].join("\n");
    const request = { source, file: "all.cl", directory: "/", options: `-w -cl-std=${version}` };
    assert.equal(compileProgram(request, { verify: true }).kernels.length, 1);
  });
}
