/** Generates and builds the library that host programs load, and the `.icd` file that names it. */
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildPool } from "../../runtime/cpu/pool.js";
import { buildOnce } from "../../support/folders.js";
import { buildNativeLibrary } from "../../support/native-library.js";
import { DISPATCH_TABLE } from "../dispatch.js";
import type { Entry } from "../entry.js";
import { STATUS } from "../status.js";
import { buildListener } from "./host.js";
import { LAYOUT_VERSION } from "./layout.js";

/** The loader finds all else through these. Its own functions of the same names call the dispatch table. */
const LOOKUP = `
void *clGetExtensionFunctionAddress(const char *name) {
  if (name && !strcmp(name, "clIcdGetPlatformIDsKHR")) return forward_clGetPlatformIDs;
  if (name && !strcmp(name, "clGetPlatformInfo")) return forward_clGetPlatformInfo;
  return NULL;
}`;

const pathOf = (module: string) => fileURLToPath(new URL(module, import.meta.url));

function cString(text: string): string {
  return `"${Array.from(Buffer.from(text), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("")}"`;
}

/** Every argument of the API travels in an integer register or stack slot, so all can be declared as words. */
function generateEntry(name: string, { parameters, returns }: Entry, index: number): string {
  const words = parameters.map((_, position) => `a${position}`);
  const described = parameters.map(
    ({ role = "word", hint }) => `{${role.toUpperCase()}, ${hint?.countAt ?? 0}, ${hint?.elementBytes ?? 0}}`,
  );
  const status = words.at(-1);
  const failure = {
    status: `return ${STATUS.OUT_OF_RESOURCES};`,
    object: `if (${status}) *(int32_t *)${status} = ${STATUS.OUT_OF_RESOURCES};\n  return 0;`,
    pointer: "return 0;",
  }[returns];
  return `static Word forward_${name}(${words.map((word) => `Word ${word}`).join(", ") || "void"}) {
  static const Parameter parameters[] = {${described.join(", ")}};
  Word result;
  if (forward(${index}, parameters, (Word[]){${words.join(", ")}}, ${words.length}, &result)) return result;
  ${failure}
}`;
}

export function buildStub(): string {
  // The process that the stub starts needs these at once, and its host should not have to wait for them.
  buildListener();
  buildPool();
  const generated = [
    `const char node_path[] = ${cString(process.execPath)};`,
    `const char start_path[] = ${cString(pathOf("../start.cjs"))};`,
    `const char main_path[] = ${cString(pathOf("../main.js"))};`,
    `const char layout_version[] = "${LAYOUT_VERSION}";`,
    ...DISPATCH_TABLE.map(({ name, entry }, index) => generateEntry(name, entry, index)),
    `void *const dispatch[] = {${DISPATCH_TABLE.map(({ name }) => `forward_${name}`).join(", ")}};`,
    LOOKUP,
  ];
  return buildNativeLibrary("stub", generated.join("\n"));
}

/** Gives the path of the `.icd` file. */
export function buildIcdFile(): string {
  const text = `${buildStub()}\n`;
  return buildOnce("glasscl.icd", [text], (path) => writeFileSync(path, text));
}
