/** Loads users' plug-ins, which add passes at named points and replace a target's hooks. docs/plugins.md is the guide. */
import { createRequire, register } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { backEnds, hasBackEnd, initialiseBackEnd } from "../llvm/back-ends.js";
import type { OneKernel } from "../passes/kernel-state.js";
import type { Pass, PassState } from "../passes/pass.js";
import type { TargetHooks } from "../passes/prelink/hooks.js";
import type { ProgramState } from "../passes/prelink/state.js";
import { GlassclError, InputError, InternalError, PluginError } from "../support/errors.js";
import { PACKAGE_ROOT } from "../support/folders.js";

/** The default export of a plug-in's module. */
export interface Plugin {
  /** The back ends of LLVM that it generates code with, such as `NVPTX`. They are ready before it runs. */
  backEnds?: string[];
  /** Gives the hooks to replace. It may call those that were there before. */
  hooks?: (before: TargetHooks) => Partial<TargetHooks>;
  /** On the program as clang made it, before any call is lowered. */
  beforeLink?: Pass<ProgramState>[];
  /** On the program with its built-ins, before it is checked. */
  afterLink?: Pass<ProgramState>[];
  /** On the program at the start of compiling one of its kernels, `state.kernel`. */
  beforeInline?: Pass<OneKernel>[];
  /** On one kernel's optimised code. */
  beforeCodegen?: Pass[];
  /** Passes that run only where `--passes` names them. */
  passes?: Pass[];
}

export const POINTS = ["beforeLink", "afterLink", "beforeInline", "beforeCodegen", "passes"] as const;

/** What goes wrong in a plug-in is no bug in glasscl, and names the plug-in. */
function blaming<Inputs extends unknown[], Result>(culprit: string, run: (...inputs: Inputs) => Result) {
  return (...inputs: Inputs): Result => {
    try {
      return run(...inputs);
    } catch (cause) {
      if (cause instanceof GlassclError && !(cause instanceof InternalError)) throw cause;
      throw new PluginError(`${culprit} failed: ${cause instanceof Error ? cause.message : cause}`, { cause });
    }
  };
}

function guardPass<State extends PassState>(path: string, pass: Pass<State>): Pass<State> {
  if (typeof pass?.name !== "string" || !("run" in pass || "llvm" in pass)) {
    throw new InputError(`${path}: a pass must be { name, run } or { name, llvm }`);
  }
  if (!("run" in pass)) return pass;
  const run = (state: State) => {
    pass.run(state);
    const problem = state.module.verify();
    if (problem) throw new Error(`it made invalid IR:\n${problem}`);
  };
  return { ...pass, run: blaming(`the pass ${pass.name} of ${path}`, run) };
}

function guardHooks(path: string, hooks: NonNullable<Plugin["hooks"]>): Plugin["hooks"] {
  return blaming(`the hooks of ${path}`, (before: TargetHooks) => {
    const entries = Object.entries(hooks(before)).map(([name, hook]: [string, unknown]) => {
      if (!(name in before))
        throw new Error(`there is no hook "${name}"; the hooks are ${Object.keys(before).join(", ")}`);
      return [name, typeof hook === "function" ? blaming(`the hook ${name} of ${path}`, hook as () => unknown) : hook];
    });
    return Object.fromEntries(entries);
  });
}

function readyBackEnd(path: string, name: string): void {
  if (hasBackEnd(name)) initialiseBackEnd(name);
  else throw new InputError(`the plug-in ${path} needs the back end ${name}; this LLVM has ${backEnds().join(", ")}`);
}

let resolvesItself = false;

/** Whether `glasscl`, imported from there, is the copy that is running. */
function findsThisCopy(path: string): boolean {
  try {
    return createRequire(path).resolve("glasscl") === join(PACKAGE_ROOT, "dist/index.js");
  } catch {
    return false;
  }
}

async function loadPlugin(path: string): Promise<Plugin> {
  // The resolver starts a thread, which takes as long as loading the compiler.
  if (!resolvesItself && !findsThisCopy(path)) {
    register("./plugin-resolver.js", import.meta.url);
    resolvesItself = true;
  }
  const { default: plugin }: { default?: Plugin } = await import(pathToFileURL(path).href).catch((cause) => {
    throw new InputError(`cannot load the plug-in ${path}: ${cause}`, { cause });
  });
  const keys: string[] = ["backEnds", "hooks", ...POINTS];
  if (typeof plugin !== "object" || plugin === null || Object.keys(plugin).some((key) => !keys.includes(key))) {
    throw new InputError(`the default export of ${path} must be an object with some of ${keys.join(", ")}`);
  }
  for (const name of [plugin.backEnds ?? []].flat()) readyBackEnd(path, name);
  const guard = <State extends PassState>(passes: Pass<State>[] = []) =>
    [passes].flat().map((pass) => guardPass(path, pass));
  return {
    hooks: plugin.hooks && guardHooks(path, plugin.hooks),
    beforeLink: guard(plugin.beforeLink),
    afterLink: guard(plugin.afterLink),
    beforeInline: guard(plugin.beforeInline),
    beforeCodegen: guard(plugin.beforeCodegen),
    passes: guard(plugin.passes),
  };
}

export function loadPlugins(paths: readonly string[] = []): Promise<Plugin[]> {
  return Promise.all(paths.map(loadPlugin));
}
