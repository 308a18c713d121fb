/** The main module of a sandbox's process: it calls one exported function after another. */
import { constants } from "node:os";
import { libc, SYSTEM, setSoftLimit } from "../../support/libc.js";
import { failureOf, type Outcome } from "./failure.js";
import { currentStep, enterStep, STARTING } from "./step.js";

export interface Call {
  module: string;
  name: string;
  input: unknown;
}

async function answer({ module, name, input }: Call): Promise<Outcome<unknown>> {
  try {
    enterStep(STARTING);
    return { result: await (await import(module))[name](input) };
  } catch (error) {
    return { failure: failureOf(error, currentStep()) };
  }
}

// In a group of its own, it misses the terminal's Ctrl-C, which would pass for a crash.
libc.setpgid(0, 0);
libc.prctl(SYSTEM.PR_SET_PDEATHSIG, constants.signals.SIGKILL);
// A thousand crashes must not leave a thousand core files.
setSoftLimit(SYSTEM.RLIMIT_CORE, 0);
process.on("message", async (call: Call) => process.send?.(await answer(call)));
