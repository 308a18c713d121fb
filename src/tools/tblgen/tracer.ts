/** Answers the three questions: why a line is there, what a record makes, and both for everything. */
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { InputError, present } from "../../support/errors.js";
import { groupBy } from "../../support/maps.js";
import { chooseRecords, findCauses, makeTableFinder } from "./experiments/find-causes.js";
import { findOwners } from "./experiments/find-owners.js";
import type { Finding } from "./experiments/finding.js";
import { Laboratory, splitLines } from "./experiments/laboratory.js";
import {
  describeInvocation,
  findRecordPrinter,
  type Invocation,
  readArguments,
  runOrFail,
  sourceOptions,
} from "./invocation.js";
import { Flow } from "./source/flow.js";
import { parseStatements, type Statement } from "./source/parse.js";
import { Program, type TracedRecord } from "./source/program.js";
import { parseRecords } from "./source/records.js";
import { readTokens, type SourceFile } from "./source/tokens.js";
import { firstOf } from "./source/values.js";
import { type Trace, type TraceCause, type TraceLine, TraceTables } from "./trace.js";

/** When more records than this make lines, only those of the main file have their fields examined. */
const MANY_RECORDS = 1000;

/** An experiment that takes this many times as long as the plain run, and some seconds, counts as rejected. */
const PATIENCE = { factor: 50, milliseconds: 20_000 };

export class Tracer implements Disposable {
  private readonly laboratory: Laboratory;
  private readonly flow: Flow;
  private stage = "";
  /** The generator's own output. */
  readonly lines: string[];

  private constructor(
    private readonly invocation: Invocation,
    readonly output: Buffer,
    private readonly program: Program,
    timeout: number,
    onProgress: (text: string) => void,
  ) {
    const text = output.toString();
    const onRun = (runs: number) => onProgress(`${this.stage}, run ${runs} of the generator`);
    this.lines = splitLines(text);
    this.flow = new Flow(program);
    this.laboratory = new Laboratory(invocation, readArguments(invocation), text, timeout, onRun);
  }

  /** Runs the generator once as it is. An error in the input is thrown as the generator's own diagnostic. */
  static async open(invocation: Invocation, onProgress: (text: string) => void = () => {}): Promise<Tracer> {
    const parsed = readArguments(invocation);
    const { input, options, includeFolders, macros } = parsed;
    const printing = ["--print-detailed-records", ...sourceOptions(includeFolders, macros), input];
    const started = performance.now();
    const [generated, dump] = await Promise.allSettled([
      runOrFail({ ...invocation, arguments: [...options, input] }),
      runOrFail({ ...invocation, tool: findRecordPrinter(invocation), arguments: printing }),
    ]);
    if (generated.status === "rejected") throw generated.reason;
    if (dump.status === "rejected") {
      const remedy = `put an llvm-tblgen of the same release beside ${invocation.tool}`;
      throw new InputError(`llvm-tblgen cannot list the records; ${remedy}\n${dump.reason.message}`);
    }
    const timeout = Math.ceil((performance.now() - started) * PATIENCE.factor + PATIENCE.milliseconds);
    const program = new Program(parseStatements(readTokens(parsed)), parseRecords(dump.value.output.toString()));
    if (program.statements.length === 0) throw new InputError(`${input} defines nothing, so there is nothing to trace`);
    return new Tracer(invocation, generated.value.output, program, timeout, onProgress);
  }

  [Symbol.dispose](): void {
    this.laboratory[Symbol.dispose]();
  }

  /** The files that hold statements, and those that include them. */
  get sources(): SourceFile[] {
    const files = new Set(this.program.statements.map(({ tokens }) => firstOf(tokens).file));
    for (const { includedAt } of files) if (includedAt) files.add(includedAt.file);
    return [...files];
  }

  /** `line` counts from 1. */
  why(line: number): Promise<Trace> {
    return this.trace([line - 1]);
  }

  everything(): Promise<Trace> {
    return this.trace([...this.lines.keys()]);
  }

  /** The lines that a record, a class or a variable makes or shapes, or that one of its fields does. */
  async what(name: string, field?: string): Promise<Trace> {
    const definers = this.program.definersOf(name);
    if (definers.length === 0) throw new InputError(`there is no record or class ${name}${this.suggest(name)}`);
    const fields = [...(this.program.records.get(name)?.fields().keys() ?? [])];
    if (field && field !== "NAME" && this.program.records.has(name) && !fields.includes(field)) {
      throw new InputError(`${name} has no field ${field}; its fields are ${fields.join(", ")}`);
    }

    const trace = await this.trace([...this.lines.keys()], this.program.usersOf(definers));
    const isNamed = (record?: number) => record !== undefined && trace.records[record]?.name === name;
    const comesFrom = (cause: TraceCause) =>
      (isNamed(cause.record) && (!field || cause.field === field)) ||
      cause.steps.some((step) => [step.record, step.within].includes(name) && (!field || step.field === field));
    const lines = trace.lines.flatMap((line) => {
      const causes = line.causes?.filter((index) => comesFrom(present(trace.causes[index])));
      return causes?.length || (!field && isNamed(line.record)) ? [{ ...line, causes }] : [];
    });
    return { ...trace, lines };
  }

  private suggest(name: string): string {
    const like = [...this.program.records.keys()].filter((each) => each.toLowerCase().includes(name.toLowerCase()));
    return like.length > 0 ? `; did you mean ${like.slice(0, 5).join(", ")}?` : "";
  }

  private async trace(sought: number[], wanted?: Set<Statement>): Promise<Trace> {
    const { laboratory, program, flow } = this;
    this.stage = "finding the records";
    const owners = await findOwners(laboratory, program, sought, wanted);
    const records = new Map<number, TracedRecord>();
    for (const [statement, own] of groupBy(sought, (line) => owners.get(line)?.statement)) {
      const candidates = statement ? program.recordsOf(statement) : [];
      for (const [line, record] of chooseRecords(candidates, own, this.lines)) records.set(line, record);
    }

    const findTable = makeTableFinder(program);
    for (const [line, { needsRecords }] of owners) {
      const table = needsRecords && findTable(present(this.lines[line]));
      if (table) records.set(line, table);
    }

    const linesByRecord = groupBy(records.keys(), (line) => present(records.get(line)));
    const isInMainFile = ({ statement }: TracedRecord) => !firstOf(statement.tokens).file.includedAt;
    const examined = [...linesByRecord].filter(
      ([record]) => linesByRecord.size <= MANY_RECORDS || isInMainFile(record),
    );
    const findings = new Map<number, Finding[]>();
    await pLimit(availableParallelism()).map(examined, async ([record, own], index) => {
      this.stage = `examining ${record.name} (${index + 1} of ${examined.length})`;
      for (const [line, found] of await findCauses(laboratory, program, flow, record, own)) findings.set(line, found);
    });

    const tables = new TraceTables(program);
    const lines = sought.map((index): TraceLine => {
      const line = { line: index + 1, text: present(this.lines[index]) };
      const owner = owners.get(index);
      if (!owner) return { ...line, kind: "untraced" };
      const { isShared, needsRecords } = owner;
      const isFromTable = findings.get(index)?.some(({ effect }) => effect === "changes" || effect === "copied");
      const statement = owner.statement ?? (isFromTable ? records.get(index)?.statement : undefined);
      if (!statement) return { ...line, kind: "fixed", evidence: needsRecords ? "inferred" : "confirmed", causes: [] };
      const record = tables.indexOfRecord(statement, records.get(index));
      const evidence = program.recordsOf(statement).length === 1 ? "confirmed" : "inferred";
      const causes = findings.get(index)?.map(({ cause, effect }) => tables.indexOfCause(record, cause, effect));
      return { ...line, kind: isShared ? "shared" : "record", record, evidence, causes };
    });
    const command = describeInvocation(this.invocation);
    return {
      command,
      generatedLines: this.lines.length,
      runs: laboratory.runs,
      records: tables.records,
      causes: tables.causes,
      lines,
    };
  }
}
