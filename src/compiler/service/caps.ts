/**
 * Holds the compiler's process, and the clang that it starts, to a cap on memory and time. The system enforces both, so
 * they hold while the parent is busy, and time spent waiting for a core does not count.
 */
import { CompileError } from "../../support/errors.js";
import { SYSTEM, setSoftLimit } from "../../support/libc.js";
import { formatBytes } from "../../support/limits.js";
import { flagOf, type ResolvedOptions } from "../../support/options.js";

export type Caps = Pick<ResolvedOptions, "compilerMemory" | "compilerTimeout">;

let seconds = 0;

/** How long the compiler's process may wait for clang, by the clock. It is 0 where no caps apply. */
export const patienceSeconds = (): number => seconds;

/** For the compiler's process to call before each job. Its count of seconds runs on from job to job. */
export function applyCaps({ compilerMemory, compilerTimeout }: Caps): void {
  seconds = Math.min(Math.ceil(2 * compilerTimeout), 2 ** 20);
  const { user, system } = process.cpuUsage();
  setSoftLimit(SYSTEM.RLIMIT_CPU, Math.ceil((user + system) / 1e6 + compilerTimeout));
  setSoftLimit(SYSTEM.RLIMIT_DATA, compilerMemory);
}

const OUT_OF_TIME = "crashed (SIGXCPU)";

/** In the words of LLVM, the C++ library, V8, Node, koffi and the dynamic loader. */
const OUT_OF_MEMORY =
  /out of memory|\bOOM\b|bad_alloc|allocation failed|ENOMEM|cannot allocate|failed to (allocate|map)/i;

/** The error for a failure of the compiler, if a cap was its cause. */
export function explainCap(failure: string, caps: Caps): CompileError | undefined {
  const refusal = (amount: string, option: keyof Caps) =>
    new CompileError(`compiling takes more than ${amount}; to allow that, raise ${option} (${flagOf(option)})`);
  if (failure.includes(OUT_OF_TIME)) return refusal(`${caps.compilerTimeout} s`, "compilerTimeout");
  return OUT_OF_MEMORY.test(failure) ? refusal(formatBytes(caps.compilerMemory), "compilerMemory") : undefined;
}
