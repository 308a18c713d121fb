/** A user's test, as llvm-reduce takes one: the candidate's path is its last argument, and status 0 means that it fails. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, existsSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../../support/errors.js";
import { attempt } from "../../../support/files.js";
import { endTree, Watchdog } from "../../sandbox/watchdog.js";
import type { Experiment, Laboratory } from "../laboratory.js";

export function scriptExperiment(laboratory: Laboratory, given: string, words: string[]): Experiment {
  // A bare name that is no file here is looked for on the PATH.
  const script = existsSync(given) && !given.includes("/") ? `./${given}` : given;
  if (script.includes("/")) attempt(`run ${script}`, () => accessSync(resolve(script), constants.X_OK));
  return {
    title: `${script}, which must exit with status 0 on it`,
    async run(path) {
      const started = performance.now();
      const child = spawn(script, [...words, path], { stdio: "ignore" });
      using _process = laboratory.own(() => endTree(child));
      using _watchdog = new Watchdog(child, laboratory.limits, () => ({ count: 0, name: "the test" }));
      const [status] = await once(child, "exit").catch((cause) => {
        throw new InputError(`cannot run ${script}: ${cause.code}`, { cause });
      });
      const failure = { kind: "error", step: "the input", gist: "", detail: `${script} exits with status 0` } as const;
      return { failure: status === 0 ? failure : undefined, longestSeconds: (performance.now() - started) / 1000 };
    },
    command: (path) => [script, ...words, path],
  };
}
