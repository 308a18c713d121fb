/** Keeps the best result so far on disk, and never in the place of an input. */
import { existsSync, rmSync, statSync } from "node:fs";
import { basename, dirname, extname, join, parse } from "node:path";
import { InputError } from "../../support/errors.js";
import { writeOutput } from "../../support/files.js";
import { isIr } from "../opt/job.js";
import type { Size } from "./settings.js";
import { type Expected, filesOf, type Specimen } from "./specimen.js";

/** The path of the result's main file. A launch's other files go beside it. */
export function outputFor(file: string, output: string | undefined, hasLaunch: boolean): string {
  const extension = hasLaunch ? ".json" : isIr(file) ? extname(file) : ".cl";
  if (output === undefined) return `${parse(file).name}.reduced${extension}`;
  if (output === "-" || statSync(output, { throwIfNoEntry: false })?.isFile() === false) {
    throw new InputError(`the result is saved again and again, so -o must name a plain file, not ${output}`);
  }
  if (hasLaunch) return output.replace(/(\.json|\.cl)?$/, extension);
  if (isIr(file) === isIr(output)) return output;
  throw new InputError(
    `the result is ${isIr(file) ? "IR, as .ll or .bc" : "OpenCL C"}, so it cannot be called ${output}`,
  );
}

function isSameFile(...paths: string[]): boolean {
  const [one, other] = paths.map((path) => statSync(path, { throwIfNoEntry: false }));
  return one !== undefined && one.ino === other?.ino && one.dev === other.dev;
}

export function sizeOf(specimen: Specimen): Size {
  const bytes = Buffer.from("ir" in specimen ? specimen.ir : specimen.source);
  const lines = bytes.includes(0) ? undefined : (bytes.toString().match(/^.*\S/gm)?.length ?? 0);
  return { bytes: bytes.length, lines };
}

export class Keeper {
  files: string[] = [];
  /** Files of data that it made, and so may remove when a better result does not use them. */
  readonly #data = new Set<string>();

  constructor(
    private readonly output: string,
    start: Specimen,
    inputs: string[],
  ) {
    for (const name of Object.keys(filesOf(start, basename(output)))) {
      const input = inputs.find((path) => isSameFile(path, join(dirname(output), name)));
      if (input) throw new InputError(`the output would replace ${input}; name another with -o`);
    }
  }

  save(specimen: Specimen, expected: Expected | undefined): void {
    const files = Object.entries(filesOf(specimen, basename(this.output), expected));
    const paths = files.map(([name, contents]) => {
      const path = join(dirname(this.output), name);
      const isData = typeof contents !== "string" && !("ir" in specimen);
      if (isData && existsSync(path)) return path;
      if (isData) this.#data.add(path);
      writeOutput(path, contents);
      return path;
    });
    for (const path of this.#data) if (!paths.includes(path) && this.#data.delete(path)) rmSync(path, { force: true });
    this.files = paths.reverse();
  }
}
