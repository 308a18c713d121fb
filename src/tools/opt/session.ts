/** One module under a mixed pipeline. The state that each table's rows expect is made when one first asks for it. */
import { newKernelState } from "../../compiler/compile-kernel.js";
import { hooksFor } from "../../compiler/compile-program.js";
import type { Plugin } from "../../compiler/plugins.js";
import type * as ir from "../../llvm/index.js";
import type { KernelRequest, ProgramRequest } from "../../opencl/artifact.js";
import type { KernelSignature } from "../../opencl/signature.js";
import type { KernelState } from "../../passes/kernel-state.js";
import type { Pass, PassState } from "../../passes/pass.js";
import type { ProgramState } from "../../passes/prelink/state.js";
import { surveyKernels } from "../../passes/prelink/survey-kernels.js";
import { InputError } from "../../support/errors.js";
import { guessSignatures } from "./guess-signatures.js";
import { type Entry, needsEarlier } from "./registry.js";

export interface SessionInput {
  program: ProgramRequest;
  /** Those that are known. The others are guessed from the IR. */
  signatures: KernelSignature[];
  kernel: string | undefined;
  request: Omit<KernelRequest, "bitcode" | "kernel">;
  plugins: readonly Plugin[];
}

export class Session {
  #program: ProgramState | undefined;
  #kernel: KernelState | undefined;

  constructor(
    private readonly plain: PassState,
    private readonly input: SessionInput,
  ) {}

  /** The entry as a row for the runner. */
  lift({ name, home, row }: Entry): Pass {
    const pass = row as Pass;
    const state = (): PassState => {
      if (home === "frontend" || home === "beforeLink" || home === "afterLink") return this.#programState();
      if (home === "passes" || home === "beforeCodegen") return this.#kernel ?? this.plain;
      return home === "cpu" && name !== "bind-launch" ? this.#boundState(name) : this.#kernelState();
    };
    const when = pass.when && (() => Boolean(pass.when?.(state())));
    if ("run" in pass) return { name, when, run: () => pass.run(state()) };
    const { llvm } = pass;
    return { name, when, llvm: typeof llvm === "string" ? llvm : () => llvm(state()) };
  }

  #findKernels(): Map<ir.Func, KernelSignature> {
    const kernels = guessSignatures(this.plain.module);
    const guessed = new Map(kernels);
    for (const [func, { name }] of kernels) {
      const known = this.input.signatures.find((signature) => signature.name === name);
      if (!known) continue;
      kernels.set(func, known);
      guessed.delete(func);
    }
    const { program: request, plugins } = this.input;
    surveyKernels({ ...this.plain, request, hooks: hooksFor(request, plugins), kernels: guessed, tables: newTables() });
    return kernels;
  }

  #programState(): ProgramState {
    const { program: request, plugins } = this.input;
    const hooks = () => hooksFor(request, plugins);
    this.#program ??= { ...this.plain, request, hooks: hooks(), kernels: this.#findKernels(), tables: newTables() };
    return this.#program;
  }

  #kernelState(): KernelState {
    if (this.#kernel) return this.#kernel;
    const { kernel: name, request } = this.input;
    const all = [...this.#programState().kernels.values()];
    const kernel = all.find((each) => (name === undefined ? all.length === 1 : each.name === name));
    if (!kernel) {
      const choices = all.length > 0 ? `name one of ${all.map((each) => each.name).join(", ")} with --kernel` : "";
      throw new InputError(`these passes compile one kernel; ${choices || "the input defines none"}`);
    }
    this.#kernel = newKernelState(this.plain, { ...request, kernel, bitcode: new Uint8Array() });
    return this.#kernel;
  }

  /** A row that looks at the kernel's bodies before there are any is told what it lacks. */
  #boundState(name: string): KernelState {
    const state = this.#kernelState();
    if (state.bodies.length > 0) return state;
    const get = () => {
      throw needsEarlier(name, "bind-launch");
    };
    return Object.create(state, { bodies: { get }, inputs: { get } });
  }
}

const newTables = () => ({ printf: [], blocks: [] });
