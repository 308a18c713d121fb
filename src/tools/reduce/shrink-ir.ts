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

/** With several jobs, llvm-reduce adds a number to a struct's name at each step: `%struct.Pair.12.18.32`. */
function withPlainTypeNames({ ir }: Ir): Ir {
  const text = Buffer.from(ir).toString("latin1");
  const types = new Set(text.match(/^%[\w.]+(?= = type )/gm));
  const plainer = (name: string) => (types.has(name) ? name.replace(/(\.\d+)+$/, "") : name);
  return { ir: Buffer.from(text.replace(/%[\w.]+/g, plainer), "latin1") };
}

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

    let best = start;
    const offer = async (candidate: Ir) => {
      const fails = await judge.test(candidate);
      if (fails && candidate.ir.length < best.ir.length) {
        best = candidate;
        await judge.accept(candidate);
      }
      return fails;
    };
    const answer = async (file: string) => {
      const fails = await offer({ ir: readFileSync(file) });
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

    if (existsSync(output)) await offer({ ir: readFileSync(output) });
    if (extname(path) === ".ll") await offer(withPlainTypeNames(best));
    return status === 0 ? undefined : `llvm-reduce ended early, with ${signal ?? `status ${status}`}`;
  });
}
