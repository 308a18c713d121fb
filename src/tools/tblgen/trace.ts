/** The map from generated lines to their sources. It is what `--json` prints, and what the report and the page show. */
import type { Cause, Effect } from "./experiments/finding.js";
import type { Hop } from "./source/flow.js";
import type { Statement } from "./source/parse.js";
import { type Program, type TracedRecord, titleOf } from "./source/program.js";
import { lastLineOf } from "./source/tokens.js";
import { firstOf, lastOf, type Value } from "./source/values.js";

/** Lines count from 1, and `lastLine` is included. */
export interface Place {
  file: string;
  line: number;
  lastLine: number;
}

export interface Step extends Place {
  description: string;
  /** The class, record or variable in whose text it stands. */
  within?: string;
  /** The field that it sets, and the named record that has the field. */
  field?: string;
  record?: string;
}

export type Evidence = "confirmed" | "inferred";

export interface TraceRecord extends Place {
  name: string;
  /** The defms that instantiated it, outermost first, and then its def. */
  madeBy: Step[];
}

export interface TraceCause {
  /** An index into `records`. */
  record: number;
  field: string;
  /** As it is written at the first step. */
  value: string;
  effect: Effect;
  evidence: Evidence;
  /** From where the value is written to the field. */
  steps: Step[];
  /** How the record came by the class or multiclass in which the value is written. */
  through: Step[];
}

export interface TraceLine {
  line: number;
  text: string;
  /**
   * - `record`: printed for one record. Without causes, it is the generator's fixed text for such a record.
   * - `shared`: printed once for several records, of which `record` is the first.
   * - `fixed`: printed whatever the records are.
   * - `untraced`: no experiment tied it to one record.
   */
  kind: "record" | "shared" | "fixed" | "untraced";
  record?: number;
  evidence?: Evidence;
  /** Indices into `causes`, strongest first. Absent where the fields were not examined. */
  causes?: number[];
}

export interface Trace {
  command: string;
  /** How many lines the generator prints, and how often it ran for this answer. */
  generatedLines: number;
  runs: number;
  records: TraceRecord[];
  causes: TraceCause[];
  lines: TraceLine[];
}

function placeOf(value: Value): Place {
  return { file: firstOf(value).file.path, line: firstOf(value).line, lastLine: lastLineOf(lastOf(value)) };
}

/** Gives each record and each cause an index, as lines come to refer to them. */
export class TraceTables {
  readonly records: TraceRecord[] = [];
  readonly causes: TraceCause[] = [];
  private readonly indices = new Map<TracedRecord | Statement | string, number>();

  constructor(private readonly program: Program) {}

  private intern<Row>(key: TracedRecord | Statement | string, rows: Row[], describe: () => Row): number {
    const index = this.indices.get(key) ?? rows.push(describe()) - 1;
    this.indices.set(key, index);
    return index;
  }

  private stepOf({ at, description, field, record }: Hop): Step {
    const statement = this.program.statementAt(firstOf(at));
    return { ...placeOf(at), description, within: statement && titleOf(statement), field, record: field && record };
  }

  indexOfRecord(statement: Statement, record?: TracedRecord): number {
    return this.intern(record ?? statement, this.records, () => ({
      name: record?.name ?? titleOf(statement),
      ...placeOf(statement.tokens),
      madeBy: (record?.path ?? []).map(({ kind, keyword, last }) =>
        this.stepOf({ at: [keyword, last], description: kind }),
      ),
    }));
  }

  indexOfCause(record: number, { field, written, inflow }: Cause, effect: Effect): number {
    const { token, line, lastLine, text } = written;
    const key = JSON.stringify([record, field, effect, token.file.path, token.start, line, lastLine]);
    return this.intern(key, this.causes, () => {
      const first = this.stepOf(inflow?.hop ?? { at: [token], description: "name of the record" });
      const steps = [{ ...first, file: token.file.path, line, lastLine }];
      for (let hop = inflow?.hop.next; hop; hop = hop.next) steps.push(this.stepOf(hop));
      const evidence = effect === "resembles" || effect === "untested" ? "inferred" : "confirmed";
      const through = (inflow?.descent ?? []).map((hop) => this.stepOf(hop));
      return { record, field, value: text, effect, evidence, steps, through };
    });
  }
}
