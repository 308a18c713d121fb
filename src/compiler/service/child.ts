/** The main module of the compiler's process: it answers one question after another until its parent goes. */
import { constants } from "node:os";
import { GlassclError } from "../../support/errors.js";
import { libc, SYSTEM } from "../../support/libc.js";
import { compileKernel } from "../compile-kernel.js";
import { compileProgram } from "../compile-program.js";
import { loadPlugins, type Plugin } from "../plugins.js";
import { CHILD_CHANNEL, type Question, receiveMessage, sendMessage, type TaskName, type Tasks } from "./protocol.js";

const TASKS: {
  [Name in TaskName]: (request: Tasks[Name]["request"], settings: { plugins: Plugin[] }) => Tasks[Name]["result"];
} = {
  program: compileProgram,
  kernel: compileKernel,
  tool: async ({ module, input }, settings) => (await import(module)).task(input, settings),
};

async function answer<Name extends TaskName>({ task, request }: Question<Name>) {
  try {
    return { result: await TASKS[task](request, { plugins: await loadPlugins(request.plugins) }) };
  } catch (error) {
    if (error instanceof GlassclError) return { error: { name: error.name, message: error.message } };
    return { error: { name: "InternalError", message: String(error instanceof Error ? error.stack : error) } };
  }
}

// In a group of its own, the compiler misses the terminal's Ctrl-C, which its parent may choose to survive.
libc.setpgid(0, 0);
libc.prctl(SYSTEM.PR_SET_PDEATHSIG, constants.signals.SIGKILL);

async function serve(): Promise<void> {
  for (;;) {
    const question = receiveMessage<Question>(CHILD_CHANNEL);
    if (!question) break;
    sendMessage(CHILD_CHANNEL, { ...(await answer(question)), residentBytes: process.memoryUsage.rss() });
  }
}

serve();
