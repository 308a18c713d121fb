/** One child process that compiles, as its parent sees it. It never keeps the parent alive unless someone awaits it. */
import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";
import { CompileError, InputError, InternalError, PluginError, present } from "../../support/errors.js";
import { checked, createMemoryFile, isReadable, libc, SYSTEM } from "../../support/libc.js";
import { atWorkerExit, buildAddon } from "../../support/node-addon.js";
import { waitForEnd } from "../../support/processes.js";
import {
  type Answer,
  CHILD_BELL,
  type Channel,
  type Question,
  readFrom,
  receiveMessage,
  sendMessage,
  type TaskName,
  type Tasks,
} from "./protocol.js";

export type Outcome<Result = Tasks[TaskName]["result"]> = { result: Result } | { error: Error };

/** LLVM keeps some of what it allocates, so a process that has grown past this is replaced. */
const RETIREMENT_BYTES = 768 * 2 ** 20;

const ERRORS = [CompileError, InputError, PluginError];

/** The parent's own flags and extra certificates would only slow a child down, or open a second debugger. */
export function helperEnvironment(): NodeJS.ProcessEnv {
  const { NODE_OPTIONS: _options, NODE_EXTRA_CA_CERTS: _certificates, ...rest } = process.env;
  return rest;
}

function openSockets(): [number, number] {
  const ends = new Int32Array(2);
  checked(libc.socketpair(SYSTEM.AF_UNIX, SYSTEM.SOCK_STREAM_CLOEXEC, 0, ends), "start the compiler");
  return [present(ends[0]), present(ends[1])];
}

export class CompilerProcess {
  readonly #child: ChildProcess;
  readonly #channel: Channel;
  /** Wakes the event loop. Watching the channel with koffi would abort the process if it fired as a worker ended. */
  readonly #bell: Socket | undefined;
  /** Holds what the process prints, which belongs in the error if it crashes. */
  readonly #output = createMemoryFile();
  readonly #descriptors: { descriptor: number; disown(): void }[];
  #outputRead = 0;
  #ended = false;

  /**
   * `onReadable` is called from the event loop when there is an answer, or the process has died. Only a process that
   * `loadsModules` one by one can share them with a plug-in or a tool, and it is slower to start.
   */
  constructor(
    onReadable: () => void,
    readonly loadsModules: boolean,
  ) {
    const [[socket, childSocket], [lifeline, childLifeline]] = [openSockets(), openSockets()];
    this.#channel = { socket, mailbox: createMemoryFile() };
    this.#child = spawn(
      process.execPath,
      [fileURLToPath(new URL(loadsModules ? "child.js" : "start.cjs", import.meta.url))],
      {
        stdio: [childLifeline, this.#output, this.#output, childSocket, this.#channel.mailbox, "pipe"],
        env: helperEnvironment(),
      },
    );
    // A failure to start shows as a closed socket.
    this.#child.on("error", onReadable).on("exit", onReadable).unref();
    for (const descriptor of [childSocket, childLifeline]) libc.close(descriptor);
    this.#bell = this.#child.stdio?.at(CHILD_BELL) as Socket | undefined;
    this.#bell?.on("data", onReadable).on("error", onReadable).unref();
    this.#descriptors = [socket, lifeline, this.#channel.mailbox, this.#output].map((descriptor) => ({
      descriptor,
      disown: atWorkerExit(() => null, "close", descriptor),
    }));
    const { pid } = this.#child;
    if (pid) this.#child.once("exit", atWorkerExit(buildAddon, "glasscl_end_child", pid));
  }

  get ended(): boolean {
    return this.#ended;
  }

  keepParentAlive(keep: boolean): void {
    if (keep) this.#child.ref();
    else this.#child.unref();
  }

  ask(question: Question): void {
    sendMessage(this.#channel, question);
  }

  /** Waits up to `milliseconds` (-1: without limit) for the answer. */
  receive(milliseconds: number): Outcome | undefined {
    if (!isReadable(this.#channel.socket, milliseconds)) return undefined;
    const answer = receiveMessage<Answer>(this.#channel);
    const printed = readFrom(this.#output, this.#outputRead);
    this.#outputRead += printed.length;
    if (!answer) {
      const error = new InternalError(`the compiler crashed (${this.#causeOfDeath()})\n${printed}`.trimEnd());
      this.end();
      return { error };
    }
    if (printed.length > 0) process.stderr.write(printed);
    // After a broken invariant, nothing in the process can be trusted.
    if (answer.residentBytes > RETIREMENT_BYTES || ("error" in answer && answer.error.name === InternalError.name)) {
      this.end();
    }
    if ("result" in answer) return answer;
    const Class = ERRORS.find(({ name }) => name === answer.error.name) ?? InternalError;
    return { error: new Class(answer.error.message) };
  }

  end(): void {
    this.#ended = true;
    this.#bell?.destroy();
    this.#child.unref();
    this.#child.kill("SIGKILL");
    for (const { descriptor, disown } of this.#descriptors) {
      disown();
      libc.close(descriptor);
    }
  }

  /** A synchronous caller cannot wait for Node's `exit` event, so this reads the status and leaves it for Node. */
  #causeOfDeath(): string {
    const { pid, signalCode, exitCode } = this.#child;
    if (pid === undefined) return "it could not be started";
    if (signalCode !== null || exitCode !== null) return signalCode ?? `exit status ${exitCode}`;
    return waitForEnd(pid, { isNodes: true });
  }
}
