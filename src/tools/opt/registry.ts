/**
 * Every pass that `--passes` can name besides LLVM's. It is made from the compiler's own tables and the loaded
 * plug-ins, so `run`, `opt` and `reduce` cannot differ.
 */
import { cpuPasses } from "../../compiler/compile-kernel.js";
import { programPasses } from "../../compiler/compile-program.js";
import { gpuPasses } from "../../compiler/compile-ptx.js";
import { type Plugin, POINTS } from "../../compiler/plugins.js";
import type { KernelState } from "../../passes/kernel-state.js";
import type { GpuState } from "../../passes/nvptx/state.js";
import type { Pass } from "../../passes/pass.js";
import type { ProgramState } from "../../passes/prelink/state.js";
import { InputError, present } from "../../support/errors.js";
import { suggest } from "../../support/suggest.js";

export type Table = "frontend" | "cpu" | "gpu";
type Point = (typeof POINTS)[number];

/** What each kind of row is given is the session's business, which goes by `home`. */
export type Row = Pass<ProgramState> | Pass<KernelState> | Pass<GpuState>;

export interface Entry {
  name: string;
  /** Its table, or its point in a plug-in. */
  home: Table | Point;
  row: Row;
}

/** The names of our rows that LLVM has too. */
const LLVM_NAMES = ["inline"];

/** Rows that lean on what an earlier one has done. */
const NEEDS: Record<string, string[]> = {
  "cpu.inline": ["isolate-kernel"],
  "bind-launch": ["cpu.inline"],
  "choose-blocks": ["structure"],
  vectorize: ["choose-blocks"],
  "build-entry": ["cut-barriers"],
};

export class Registry {
  readonly entries = new Map<string, Entry>();
  /** Each whole pipeline, with the plug-ins' passes at their points. */
  readonly pipelines: Record<Table, Entry[]>;

  /** A name that is taken, by LLVM or by an earlier row, gets a prefix: `cpu.inline`, `plugin.gvn`. */
  constructor(plugins: readonly Plugin[], isLlvmPass: (name: string) => boolean) {
    const tables = { frontend: programPasses(plugins), cpu: cpuPasses(plugins), gpu: gpuPasses(plugins) };
    const added = new Map<Row, Point>(
      plugins.flatMap((plugin) => POINTS.flatMap((point) => (plugin[point] ?? []).map((row) => [row, point] as const))),
    );
    const byRow = new Map<Row, Entry>();
    const add = (row: Row, home: Entry["home"], prefix: string, isTaken: boolean) => {
      let name = isTaken ? `${prefix}.${row.name}` : row.name;
      while (this.entries.has(name)) name = `${prefix}.${name}`;
      const entry = { name, home, row };
      this.entries.set(name, entry);
      byRow.set(row, entry);
    };
    for (const table of ["frontend", "cpu", "gpu"] as const) {
      for (const row of tables[table]) if (!added.has(row)) add(row, table, table, LLVM_NAMES.includes(row.name));
    }
    for (const [row, point] of added) add(row, point, "plugin", row.name in tables || isLlvmPass(row.name));
    const entriesOf = (table: Table) => tables[table].map((row) => present(byRow.get(row)));
    this.pipelines = { frontend: entriesOf("frontend"), cpu: entriesOf("cpu"), gpu: entriesOf("gpu") };
  }

  /** Spells out `cpu` and `cpu<LAST>`. What is no entry stays text, for LLVM to read. */
  resolve(items: string[]): (Entry | string)[] {
    const resolved = items.flatMap((item): (Entry | string)[] => {
      const [, table, last] = /^(frontend|cpu|gpu)(?:<(.*)>)?$/.exec(item) ?? [];
      if (!table) return [this.entries.get(item) ?? item];
      const all = this.pipelines[table as Table];
      const end = last ? all.findIndex(({ name, row }) => name === last || row.name === last) : all.length - 1;
      if (end < 0) {
        const guess = suggest(
          last ?? "",
          all.map(({ name }) => name),
        );
        throw new InputError(`the pipeline ${table} has no pass "${last}"; --list-passes shows them${guess}`);
      }
      return all.slice(0, end + 1);
    });
    const names = resolved.map((each) => (typeof each === "string" ? "" : each.name));
    for (const [index, name] of names.entries()) {
      const missing = Object.hasOwn(NEEDS, name) && NEEDS[name]?.find((need) => !names.slice(0, index).includes(need));
      if (missing) throw needsEarlier(name, missing);
    }
    checkUndoable(resolved);
    return resolved;
  }
}

/** `choose-blocks` may undo these, through handles that any other pass could leave stale. */
const UNDOABLE = ["stage-rows", "read-ahead"];
const KEEP_HANDLES = [...UNDOABLE, "restore-locations-1", "pack-accesses"];

function checkUndoable(items: readonly (Entry | string)[]): void {
  const names = items.map((each) => (typeof each === "string" ? each : each.name));
  const first = names.findIndex((name) => UNDOABLE.includes(name));
  const between = first < 0 ? [] : names.slice(first, Math.max(first, names.lastIndexOf("choose-blocks")));
  const intruder = between.find((name) => !KEEP_HANDLES.includes(name));
  if (intruder)
    throw new InputError(`${intruder} cannot run between ${names[first]} and choose-blocks; put it earlier`);
}

export const needsEarlier = (name: string, need: string): InputError =>
  new InputError(`the pass ${name} needs ${need} before it; cpu<${name}> runs the pipeline as far as ${name}`);
