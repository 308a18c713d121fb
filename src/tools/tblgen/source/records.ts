/** The records that the program really defines, read from `llvm-tblgen --print-detailed-records`. */

export interface RecordField {
  type: string;
  /** As TableGen prints it: `"addi"`, `?`, `(ins I32:$lhs)`. */
  value: string;
}

/** Whether the generator can reach other records through the field. */
export function holdsRecords({ type }: RecordField): boolean {
  return !/^(string|code|int|bit|bits<\d+>)$/.test(type);
}

export interface DumpedRecord {
  name: string;
  /** `File.td:12` for its def, and for each defm that instantiated it. */
  places: string[];
  /** Base classes come before those that derive from them. */
  classes: string[];
  fields(): Map<string, RecordField>;
}

const HEADING = /^(\S.*?) {2}\|([^|\n]+:\d+)\|\n(?: {2}Defm sequence:(.*)\n)? {2}Superclasses:(.*)/gm;
const FIELD = /^ {4}(?:field )?(\S+) (\w+) = (.*?) {2}\|[^|\n]+\|$/gms;

export function parseRecords(dump: string): DumpedRecord[] {
  const text = dump.slice(dump.search(/^-+ Records \(\d+\) -+$/m));
  const headings = [...text.matchAll(HEADING)];
  return headings.map(({ 1: name = "", 2: place = "", 3: sequence, 4: classes = "", index }, position) => ({
    name,
    places: sequence ? [...sequence.matchAll(/\|([^|]+:\d+)\|/g)].map(([, each = ""]) => each) : [place],
    classes: classes.match(/\w+/g) ?? [],
    fields() {
      const fields = text.slice(index, headings[position + 1]?.index).matchAll(FIELD);
      return new Map([...fields].map(([, type = "", field = "", value = ""]) => [field, { type, value }]));
    },
  }));
}
