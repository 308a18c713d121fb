/** Calls functions in warm child processes, where a crash, a hang or a runaway allocation is just an outcome. */

import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { helperEnvironment } from "../../compiler/service/compiler-process.js";
import { readFrom } from "../../compiler/service/protocol.js";
import { createMemoryFile, libc } from "../../support/libc.js";
import type { Call } from "./child.js";
import { gistOf, type Outcome } from "./failure.js";
import { STARTING } from "./step.js";
import { endTree, type Limits, residentBytes, Watchdog } from "./watchdog.js";

/** Compilers keep some of what they allocate, so a process that has used this share of its limit is replaced. */
const RETIREMENT_SHARE = 0.4;

/** `printed` is what the function wrote to standard output and standard error. */
export type Report<Result> = Outcome<Result> & { printed: string; longestSeconds: number };

class Worker {
  readonly #output = createMemoryFile();
  readonly #steps = createMemoryFile();
  readonly #child: ChildProcess;
  readonly #death: Promise<unknown>;
  #outputRead = 0;

  constructor(environment: NodeJS.ProcessEnv) {
    this.#child = fork(fileURLToPath(new URL("child.js", import.meta.url)), {
      stdio: ["ignore", this.#output, this.#output, "ipc", this.#steps],
      env: { ...helperEnvironment(), ...environment },
      execArgv: [],
      serialization: "advanced",
    });
    this.#death = once(this.#child, "exit");
  }

  isFit({ bytes }: Limits): boolean {
    const { pid, killed, exitCode, signalCode } = this.#child;
    return !killed && (exitCode ?? signalCode) === null && residentBytes(pid ?? 0) < bytes * RETIREMENT_SHARE;
  }

  async call(call: Call, limits: Limits): Promise<Report<unknown>> {
    using watchdog = new Watchdog(this.#child, limits, this.#readStep);
    // A process that has died shows by its exit.
    this.#child.send(call, () => {});
    const answer = once(this.#child, "message") as Promise<[Outcome<unknown>]>;
    const [outcome] = await Promise.race([answer, this.#death.then(() => [])]);
    const bytes = readFrom(this.#output, this.#outputRead);
    this.#outputRead += bytes.length;
    const { verdict, longestSeconds } = watchdog;
    const common = { printed: bytes.toString(), longestSeconds };
    if (verdict) {
      await this.#death;
      return { ...common, failure: { ...verdict, gist: "" } };
    }
    if (outcome) return { ...common, ...outcome };
    const cause = this.#child.signalCode ?? `exit status ${this.#child.exitCode}`;
    const words = /^.*(\berror:|Assertion)/im.exec(common.printed);
    const said = words ? common.printed.slice(words.index) : "";
    const detail = `${cause}\n${said || common.printed}`;
    return {
      ...common,
      failure: { kind: "crash", step: this.#readStep().name, gist: `${cause} ${gistOf(said)}`, detail },
    };
  }

  kill(): void {
    endTree(this.#child);
  }

  close(): void {
    this.kill();
    for (const descriptor of [this.#output, this.#steps]) libc.close(descriptor);
  }

  readonly #readStep = () => {
    const [, count = 0, name = STARTING] = /^(\d+) (.*)/.exec(readFrom(this.#steps, 0).toString()) ?? [];
    return { count: Number(count), name };
  };
}

type Functions = Record<string, (input: never) => unknown>;

/** It has as many processes as there have been calls at once. */
export class Sandbox<Module extends Functions> implements Disposable {
  /** The last has worked most lately, so its JavaScript is warmest. */
  readonly #idle: Worker[] = [];
  readonly #busy = new Set<Worker>();
  #isDisposed = false;

  constructor(
    private readonly module: URL,
    private readonly limits: Limits,
    private readonly environment: NodeJS.ProcessEnv = {},
  ) {}

  async call<Name extends keyof Module & string>(name: Name, input: Parameters<Module[Name]>[0]) {
    if (this.#isDisposed) await new Promise(() => {});
    const worker = this.#idle.pop() ?? new Worker(this.environment);
    this.#busy.add(worker);
    const report = await worker.call({ module: this.module.href, name, input }, this.limits);
    this.#busy.delete(worker);
    if (!this.#isDisposed && worker.isFit(this.limits)) this.#idle.push(worker);
    else worker.close();
    return report as Report<Awaited<ReturnType<Module[Name]>>>;
  }

  /** Later calls get fresh processes, in which nothing is left of earlier ones. */
  refresh(): void {
    for (const worker of this.#idle.splice(0)) worker.close();
  }

  [Symbol.dispose](): void {
    this.#isDisposed = true;
    this.refresh();
    for (const worker of this.#busy) worker.kill();
  }
}
