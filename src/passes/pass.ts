import type { Builder, Module } from "../llvm/index.js";

/** What every pass is given. A pipeline's own state extends it. */
export interface PassState {
  module: Module;
  builder: Builder;
}

/** A row of a pipeline: one of our transformations, or a pipeline of LLVM's in the syntax of `opt -passes`. */
export type Pass<State extends PassState = PassState> = {
  name: string;
  /** The row is skipped unless this holds. */
  when?: (state: State) => boolean;
} & ({ run: (state: State) => void } | { llvm: string | ((state: State) => string) });
