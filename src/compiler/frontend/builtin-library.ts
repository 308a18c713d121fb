/**
 * The built-in library, as bitcode: a unit for each file of `builtins/`, and one for the scalar math that only libclc
 * has. It is built on first use and kept by content. An index of symbols lets a program load only the units it needs.
 */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import * as ir from "../../llvm/index.js";
import { demangle } from "../../opencl/mangling.js";
import { dropTargetAttributes } from "../../passes/prelink/find-kernels.js";
import type { FindUnit } from "../../passes/prelink/link-builtins.js";
import { assert, InternalError } from "../../support/errors.js";
import { buildOnce, isIntact, PACKAGE_ROOT } from "../../support/folders.js";
import { findToolchain } from "../../support/toolchain.js";
import { LANGUAGE_FLAGS, nameSource, runClang } from "./clang.js";

const SOURCE_FOLDER = join(PACKAGE_ROOT, "builtins");
/** Without `-fdeclare-opencl-builtins`, under which defining one overload hides all the others. */
const UNIT_FLAGS = ["-cl-std=CL3.0", "-O1", "-ffp-contract=off", "-fno-jump-tables"];

/** The symbols of each unit, by its file's name. Searching one string is quicker than building a map of thousands. */
type Index = Record<string, string>;

const isExported = (func: ir.Func) =>
  !ir.isDeclaration(func) && !ir.hasLinkage(func, "internal") && !ir.hasLinkage(func, "private");

/** The linker takes a `linkonce_odr` function only if it is called. */
function saveUnit(module: ir.Module, path: string): void {
  for (const func of module.functions().filter(isExported)) ir.setLinkage(func, "linkonce_odr");
  for (const global of module.globals()) if (!ir.isDeclaration(global)) ir.setLinkage(global, "internal");
  writeFileSync(path, module.toBitcode());
}

function compileUnit(context: ir.Context, file: string, source: string, output: string): void {
  const path = join(SOURCE_FOLDER, file);
  const flags = [...UNIT_FLAGS, `-I${dirname(path)}`, `-I${SOURCE_FOLDER}`];
  const { bitcode, log } = runClang(flags, nameSource(source, path));
  if (!bitcode) throw new InternalError(`the built-in library does not compile:\n${log}`);
  using module = context.parse(bitcode, file);
  saveUnit(module, output);
}

/** libclc's other overloads are derived from these, and its other families are ours. */
function isScalarMath(symbol: string): boolean {
  const overload = demangle(symbol);
  if (!overload || /^(atom|convert_|get_|vload|vstore|wait_)/.test(overload.name)) return false;
  return overload.parameters.every((type) => {
    const value = type.kind === "pointer" && type.space === 0 ? type.target : type;
    return value.kind === "number" && value.lanes === 1;
  });
}

function extractLibclc(context: ir.Context, ours: Set<string>, output: string): void {
  using module = context.parse(readFileSync(findToolchain().libclc), "libclc");
  for (const func of module.functions().filter(isExported)) {
    const symbol = ir.nameOf(func);
    ir.setLinkage(func, isScalarMath(symbol) && !ours.has(symbol) ? "external" : "internal");
  }
  ir.runLlvmPasses(module, "globaldce");
  dropTargetAttributes(module);
  saveUnit(module, output);
}

function buildIndex(sources: Map<string, string>, recipe: string[]): Index {
  using context = new ir.Context();
  const index: Index = {};
  const defined = new Set<string>();
  const add = (unit: string) => {
    using module = context.openLazily(unit);
    const symbols = module.functions().filter(isExported).map(ir.nameOf);
    for (const symbol of symbols) {
      assert(!defined.has(symbol), `only one unit of the built-in library defines ${symbol}`);
      defined.add(symbol);
    }
    index[basename(unit)] = ` ${symbols.join(" ")} `;
  };

  for (const [file, source] of sources) {
    if (extname(file) !== ".cl") continue;
    const headers = [...sources].filter(
      ([name]) => extname(name) !== ".cl" && [".", dirname(file)].includes(dirname(name)),
    );
    const inputs = [...recipe, source, ...headers.flat()];
    add(buildOnce(`${basename(file, ".cl")}.bc`, inputs, (output) => compileUnit(context, file, source, output)));
  }
  add(buildOnce("libclc.bc", [...recipe, ...defined], (output) => extractLibclc(context, defined, output)));
  return index;
}

let opened: FindUnit | undefined;

/** Builds the library unless it has been built, which takes some seconds. */
export function openBuiltinLibrary(): FindUnit {
  if (opened) return opened;
  const files = readdirSync(SOURCE_FOLDER, { recursive: true, encoding: "utf8" }).filter(extname).sort();
  const sources = new Map(files.map((file) => [file, readFileSync(join(SOURCE_FOLDER, file), "utf8")]));
  const recipe = [findToolchain().version, ...LANGUAGE_FLAGS, readFileSync(new URL(import.meta.url), "utf8")];
  const path = buildOnce("builtins.json", [...recipe, ...[...sources].flat()], (output) =>
    writeFileSync(output, JSON.stringify(buildIndex(sources, recipe))),
  );
  const units = Object.entries(JSON.parse(readFileSync(path, "utf8")) as Index);
  const checked = new Set<string>();
  opened = (symbol) => {
    const unit = units.find(([, symbols]) => symbols.includes(` ${symbol} `));
    const file = unit && join(dirname(path), unit[0]);
    if (!file || checked.has(file)) return file;
    if (!isIntact(file)) buildIndex(sources, recipe);
    checked.add(file);
    return file;
  };
  return opened;
}
