/** The main module of the compiler's process: it answers one question after another until its parent goes. */
import "../../support/foreign-stack.js";
import { constants } from "node:os";
import { GlassclError } from "../../support/errors.js";
import { isReadable, libc, SYSTEM, setSoftLimit } from "../../support/libc.js";
import { LIMITS } from "../../support/limits.js";
import { compileKernel } from "../compile-kernel.js";
import { compileProgram } from "../compile-program.js";
import { startClang } from "../frontend/clang-process.js";
import { loadPlugins, type Plugin } from "../plugins.js";
import { applyCaps } from "./caps.js";
import {
  CHILD_BELL,
  CHILD_CHANNEL,
  type Question,
  receiveMessage,
  sendMessage,
  type TaskName,
  type Tasks,
} from "./protocol.js";

const TASKS: {
  [Name in TaskName]: (request: Tasks[Name]["request"], settings: { plugins: Plugin[] }) => Tasks[Name]["result"];
} = {
  program: compileProgram,
  kernel(request, settings) {
    const before = process.cpuUsage();
    const artifact = compileKernel(request, settings);
    const { user, system } = process.cpuUsage(before);
    return { ...artifact, compileSeconds: (user + system) / 1e6 };
  },
  tool: async ({ module, input }, settings) => (await import(module)).task(input, settings),
};

async function answer<Name extends TaskName>({ task, request, caps }: Question<Name>) {
  applyCaps(caps);
  try {
    return { result: await TASKS[task](request, { plugins: await loadPlugins(request.plugins) }) };
  } catch (error) {
    if (error instanceof GlassclError) return { error: { name: error.name, message: error.message } };
    return { error: { name: "InternalError", message: String(error instanceof Error ? error.stack : error) } };
  }
}

// In a group of its own, the compiler misses the terminal's Ctrl-C, which its parent may choose to survive.
libc.setpgid(0, 0);
// Nothing is ever written to its standard input. When the parent's end closes, the system kills it and its clang.
libc.fcntl(0, SYSTEM.F_SETOWN, -process.pid);
libc.fcntl(0, SYSTEM.F_SETSIG, constants.signals.SIGKILL);
libc.fcntl(0, SYSTEM.F_SETFL, SYSTEM.O_ASYNC);
if (isReadable(0, 0)) process.exit();
setSoftLimit(SYSTEM.RLIMIT_CORE, 0);
setSoftLimit(SYSTEM.RLIMIT_STACK, LIMITS.parserStackBytes);

const IDLE_MILLISECONDS = 10;

/** Without a toolchain there is nothing to prepare, and the job that needs one says so. */
function prepareClang(): void {
  try {
    startClang();
  } catch (error) {
    if (!(error instanceof GlassclError)) throw error;
  }
}

async function serve(): Promise<void> {
  for (let programs = 0; ; ) {
    // Starting clang slows a job that comes meanwhile, so only a parent that builds many programs has it at once.
    if (programs > 1 || !isReadable(CHILD_CHANNEL.socket, IDLE_MILLISECONDS)) prepareClang();
    const question = receiveMessage<Question>(CHILD_CHANNEL);
    if (!question) break;
    if (question.task === "program") programs++;
    sendMessage(CHILD_CHANNEL, { ...(await answer(question)), residentBytes: process.memoryUsage.rss() });
    libc.send(CHILD_BELL, new Uint8Array(1), 1, SYSTEM.MSG_NOSIGNAL | SYSTEM.MSG_DONTWAIT);
  }
}

serve();
