/** When the compiler fails through no fault of the input, saves what it was asked, for `glasscl reduce`. */
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { join as joinWords } from "shlex";
import type { KernelRequest, ProgramRequest } from "../../opencl/artifact.js";
import { InputError } from "../../support/errors.js";
import { attempt, readText, writeOutput } from "../../support/files.js";
import { contentKey, userFolder } from "../../support/folders.js";
import { encodeProgramBinary } from "./program-binary.js";

type SavedRequest = Omit<KernelRequest, "bitcode" | "plugins">;

const MOST_KEPT = 20;

export function readSavedRequest(path: string): SavedRequest {
  const text = readText(path);
  const revive = (_: string, value: { bigint?: string } | null) => (value?.bigint ? BigInt(value.bigint) : value);
  const request = attempt(`read ${path}`, () => JSON.parse(text, revive));
  if (!request?.kernel?.parameters || !request.facts)
    throw new InputError(`${path} is not a request that glasscl saved`);
  return request;
}

/** The files, and the words that have `reduce` do the same with them. */
function describe(request: ProgramRequest | KernelRequest) {
  const { plugins: _plugins, ...rest } = request;
  if ("source" in rest) {
    const words = ["--passes", "frontend", ...(rest.target ? ["--target", rest.target] : [])];
    return { files: { "program.clbin": encodeProgramBinary({ request: rest }) }, words: ["program.clbin", ...words] };
  }
  const { bitcode, ...saved } = rest;
  const text = JSON.stringify(saved, (_, value) => (typeof value === "bigint" ? { bigint: `${value}` } : value));
  const pipeline = saved.gpu ? ["gpu", "--emit", "asm"] : ["cpu", "--emit", "obj"];
  return {
    files: { "kernel.bc": bitcode, "request.json": text },
    words: ["kernel.bc", "--request", "request.json", "--passes", ...pipeline],
  };
}

function dropOldest(root: string): void {
  const folders = readdirSync(root).map((name) => join(root, name));
  const newestFirst = folders.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  for (const folder of newestFirst.slice(MOST_KEPT)) rmSync(folder, { recursive: true, force: true });
}

/** Gives the lines to add to the error. */
export function saveReproducer(request: ProgramRequest | KernelRequest): string {
  try {
    const { files, words } = describe(request);
    const root = userFolder("reproducers");
    const folder = join(root, contentKey(Object.values(files)).slice(0, 12));
    for (const [name, contents] of Object.entries(files)) writeOutput(join(folder, name), contents);
    dropOldest(root);
    const plugins = request.plugins?.flatMap((path) => ["--plugin", path]) ?? [];
    const command = [
      "glasscl",
      "reduce",
      ...words.map((word) => (word in files ? join(folder, word) : word)),
      ...plugins,
    ];
    return `A reproducer is saved. To shrink it:\n  ${joinWords(command)}`;
  } catch (error) {
    // The compiler's own failure is the one to report.
    return `No reproducer is saved: ${(error as Error).message}`;
  }
}
