/** Asks LLVM's command-line tools about an object that is in memory. */
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SourceLocation } from "../opencl/signature.js";
import { createMemoryFile, libc } from "../support/libc.js";
import { findToolchain } from "../support/toolchain.js";

/** The name under which a tool finds the object. */
export const OBJECT_PATH = "/dev/fd/3";

export function runOnObject(tool: string, words: string[], object: Uint8Array, input = "") {
  const file = createMemoryFile();
  try {
    writeFileSync(file, object);
    return spawnSync(join(findToolchain().binDirectory, tool), [...words, "--no-debuginfod"], {
      stdio: ["pipe", "pipe", "pipe", file],
      input,
      encoding: "utf8",
      env: {},
      maxBuffer: Number.POSITIVE_INFINITY,
    });
  } finally {
    libc.close(file);
  }
}

interface Frame {
  FileName: string;
  Line: number;
  Column: number;
}

/** The source location of each offset into the object's code. Code that LLVM merged from several lines has none. */
export function locateOffsets(object: Uint8Array, offsets: readonly number[]): (SourceLocation | undefined)[] {
  const words = [`--obj=${OBJECT_PATH}`, "--output-style=JSON", "--relativenames", "--functions=none"];
  const answers = (runOnObject("llvm-symbolizer", words, object, `${offsets.join("\n")}\n`).stdout ?? "").split("\n");
  return offsets.map((_, index) => {
    const frames: Frame[] = JSON.parse(answers[index] || "{}").Symbol ?? [];
    const frame = frames.find(({ Line }) => Line > 0);
    return frame && { file: frame.FileName, line: frame.Line, column: frame.Column };
  });
}
