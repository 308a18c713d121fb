/**
 * Reduces IR with llvm-reduce. Its test is three lines of shell that hand each candidate back to us, so that it is
 * judged in a warm process, and only once.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { InputError } from "../../support/errors.js";
import { findToolchain } from "../../support/toolchain.js";
import { endTree } from "../sandbox/watchdog.js";
import type { Laboratory } from "./laboratory.js";
import type { Judge } from "./search.js";

const CLIENT = `mkfifo "$0.verdict" && exec 4<>"$0.verdict" && printf '%s\\n' "$0" >&3 && read status <&4 && exit "$status"`;

/** These would leave the kernel at odds with a signature that was saved beside it. */
const SIGNATURE_REDUCTIONS = "arguments,operands-to-args,arguments-to-return,instructions-to-return";

type Ir = { ir: Uint8Array };

/** Gives why llvm-reduce stopped early, if it did. */
export function shrinkIr(laboratory: Laboratory, start: Ir, judge: Judge<Ir>, keepsSignatures: boolean) {
  return laboratory.withFiles(start, async (path): Promise<string | undefined> => {
    const output = join(dirname(path), `output-${laboratory.name}`);
    const words = [
      ...[path, "-o", output, `-j=${judge.jobs}`, "--skip-verify-interesting-after-counting-chunks"],
      ...["--test=/bin/sh", "--test-arg=-c", `--test-arg=${CLIENT}`],
      ...(extname(path) === ".bc" ? ["--write-tmp-files-as-bitcode", "--output-bitcode"] : []),
      ...(keepsSignatures ? [`--skip-delta-passes=${SIGNATURE_REDUCTIONS}`] : []),
    ];
    const program = join(findToolchain().binDirectory, "llvm-reduce");
    const child = spawn(program, words, {
      stdio: ["ignore", "ignore", "ignore", "pipe"],
      env: { ...process.env, TMPDIR: dirname(path) },
    });
    using _process = laboratory.own(() => endTree(child));

    let least = start.ir.length;
    const answer = async (file: string) => {
      const candidate = { ir: readFileSync(file) };
      const fails = await judge.test(candidate);
      if (fails && candidate.ir.length < least) {
        least = candidate.ir.length;
        await judge.accept(candidate);
      }
      writeFileSync(`${file}.verdict`, fails ? "0\n" : "1\n", { flag: constants.O_RDWR as never });
      rmSync(`${file}.verdict`);
    };
    const broken = new Promise<never>((_, reject) => {
      createInterface(child.stdio[3] as Readable).on("line", (file) => answer(file).catch(reject));
    });
    const ended = once(child, "exit").catch((cause) => {
      throw new InputError(`cannot run ${program}: ${cause.code}`, { cause });
    });
    const [status, signal] = await Promise.race([ended, broken]);

    const result = existsSync(output) ? { ir: readFileSync(output) } : undefined;
    if (result && result.ir.length < least && (await judge.test(result))) await judge.accept(result);
    return status === 0 ? undefined : `llvm-reduce ended early, with ${signal ?? `status ${status}`}`;
  });
}
