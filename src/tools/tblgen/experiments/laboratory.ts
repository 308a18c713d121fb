/** Runs the real generator on changed copies of the sources, and relates what it prints to the real output. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import { entryOf, groupBy } from "../../../support/maps.js";
import { Scratch } from "../../../support/scratch.js";
import { type Arguments, type Invocation, run } from "../invocation.js";
import type { SourceFile } from "../source/tokens.js";
import { align, type Likeness, NONE, withoutCounters } from "./align.js";
import { applyEdits, type Edit, replace } from "./edits.js";

/** The generator's output for some state of the sources. */
export interface Variant {
  edits: Edit[];
  lines: string[];
  /** Where a line of the real output is in `lines`, or `NONE` if it is gone or changed. */
  find(line: number): number;
}

export interface Experiment {
  edits: Edit[];
  likeness: Likeness;
  /** Takes the experiment's own traces out of a line before it is compared. */
  clean?(line: string): string;
}

export const splitLines = (text: string) => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

export class Laboratory implements Disposable {
  /** The sources as they are. */
  readonly original: Variant;
  runs = 0;
  private readonly scratch = new Scratch("tblgen");
  /** Folders with `size` numbered ones inside. They are reused, because removing a folder can cost as much as a run. */
  private readonly idleBenches: { folder: string; size: number }[] = [];
  private readonly limit = pLimit(availableParallelism());

  constructor(
    private readonly invocation: Invocation,
    private readonly parsed: Arguments,
    output: string,
    /** In milliseconds. An experiment can send a generator into an endless loop. */
    private readonly timeout: number,
    private readonly onRun: (runs: number) => void,
  ) {
    this.original = { edits: [], lines: splitLines(withoutCounters(output)), find: (line) => line };
    for (const signal of SIGNALS) process.once(signal, this.interrupt);
  }

  private readonly interrupt = (signal: NodeJS.Signals) => {
    this[Symbol.dispose]();
    process.kill(process.pid, signal);
  };

  [Symbol.dispose](): void {
    for (const signal of SIGNALS) process.off(signal, this.interrupt);
    this.limit.clearQueue();
    this.scratch[Symbol.dispose]();
  }

  /** Makes further changes to a variant. There is no result if the generator rejects them. */
  derive(base: Variant, { edits: added, likeness, clean }: Experiment): Promise<Variant | undefined> {
    return this.limit(async () => {
      const edits = [...base.edits, ...added];
      const output = await this.generate(edits);
      if (output === undefined) return undefined;
      const lines = splitLines(withoutCounters(output));
      const counterparts = align(base.lines, clean ? lines.map(clean) : lines, likeness);
      return { edits, lines, find: (line) => counterparts[base.find(line)] ?? NONE };
    });
  }

  /** Only the edited files and those that include them are copied. Each keeps its name, which generators print. */
  private async generate(edits: Edit[]): Promise<string | undefined> {
    const bench = this.idleBenches.pop() ?? { folder: join(this.scratch.folder, String(this.runs)), size: 0 };
    this.onRun(++this.runs);
    const editsByFile = groupBy(edits, ({ file }) => file);
    const copies = new Map<SourceFile, string>();
    let input = this.parsed.input;
    for (const file of editsByFile.keys()) {
      const copy = join(bench.folder, String(copies.size), basename(file.path));
      copies.set(file, copy);
      const { includedAt } = file;
      if (!includedAt) input = copy;
      else {
        const redirection = replace([includedAt], JSON.stringify(copy));
        entryOf(editsByFile, includedAt.file, () => []).push(redirection);
      }
    }
    for (; bench.size < copies.size; bench.size++)
      mkdirSync(join(bench.folder, String(bench.size)), { recursive: true });
    for (const [file, copy] of copies) writeFileSync(copy, applyEdits(file.text, editsByFile.get(file) ?? []));

    const { status, output } = await run(
      { ...this.invocation, arguments: [...this.parsed.options, input] },
      this.timeout,
    );
    for (const copy of copies.values()) rmSync(copy, { force: true });
    this.idleBenches.push(bench);
    if (status !== 0) return undefined;
    return [...copies].reduce((text, [{ path }, copy]) => text.replaceAll(copy, () => path), output.toString());
  }
}
