/**
 * One run of `clang -cc1`. Most of a short run is clang's start-up, so the process can be started before its arguments
 * are known: it reads them from a pipe, as a response file.
 */
import { writeFileSync, writeSync } from "node:fs";
import { createMemoryFile, isReadable, libc } from "../../support/libc.js";
import { createPipe, shareLimits, startProcess, waitForEnd } from "../../support/processes.js";
import { findToolchain } from "../../support/toolchain.js";
import { patienceSeconds } from "../service/caps.js";
import { readFrom } from "../service/protocol.js";

interface ClangResult {
  /** As `waitForEnd` gives it. */
  end: string;
  output: Buffer;
  log: string;
}

class ClangProcess {
  readonly #files = [createMemoryFile(), createMemoryFile(), createMemoryFile()] as const;
  readonly #arguments = createPipe();
  /** Only clang holds the other end, and never writes to it. */
  readonly #life = createPipe();
  readonly #pid: number;

  constructor() {
    const descriptors = [...this.#files, this.#arguments.reading, this.#life.writing];
    try {
      // Clang looks for the headers of standard input in its working folder first, which must not shadow any.
      this.#pid = startProcess([findToolchain().clang, "-cc1", "@/dev/fd/3"], descriptors, "/");
    } catch (error) {
      for (const descriptor of [...this.#files, this.#arguments.writing, this.#life.reading]) libc.close(descriptor);
      throw error;
    } finally {
      libc.close(this.#life.writing);
      libc.close(this.#arguments.reading);
    }
  }

  get hasEnded(): boolean {
    return isReadable(this.#life.reading, 0);
  }

  run(flags: string[], source: string): ClangResult {
    const [input, output, log] = this.#files;
    const bytes = Buffer.from(source);
    for (let done = 0; done < bytes.length; ) done += writeSync(input, bytes, done, bytes.length - done, done);
    shareLimits(this.#pid);
    try {
      writeFileSync(this.#arguments.writing, flags.map((flag) => `"${flag.replace(/["\\]/g, "\\$&")}"`).join(" "));
    } catch (error) {
      // Clang has gone, and its end says why.
      if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
    }
    libc.close(this.#arguments.writing);
    // It may wait without using the processor, as for a header that is a pipe.
    // The seconds are counted one by one, so that a time for which the process was suspended counts as one.
    let seconds = patienceSeconds() || Number.POSITIVE_INFINITY;
    while (!isReadable(this.#life.reading, 1000) && --seconds > 0);
    const isLate = !this.hasEnded;
    if (isLate) process.kill(this.#pid, "SIGKILL");
    const end = waitForEnd(this.#pid);
    const result = { end: isLate ? "SIGXCPU" : end, output: readFrom(output, 0), log: readFrom(log, 0).toString() };
    for (const descriptor of [...this.#files, this.#life.reading]) libc.close(descriptor);
    return result;
  }
}

let started: ClangProcess | undefined;

/** Starts the process for the next run. If there is none, it ends when this process does. */
export function startClang(): void {
  started ??= new ClangProcess();
}

export function finishClang(flags: string[], source: string): ClangResult {
  const waiting = started;
  started = undefined;
  if (waiting && !waiting.hasEnded) return waiting.run(flags, source);
  // One that was killed while it waited has only to be cleared away.
  waiting?.run([], "");
  return new ClangProcess().run(flags, source);
}
