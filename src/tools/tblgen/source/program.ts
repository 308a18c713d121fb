/** A parsed TableGen program, joined to its real records: what each name means, and which statements need which. */
import { basename } from "node:path";
import { present } from "../../../support/errors.js";
import { groupBy, memoize } from "../../../support/maps.js";
import type { Declaration, Statement } from "./parse.js";
import type { DumpedRecord } from "./records.js";
import type { Token } from "./tokens.js";
import { firstOf, spell } from "./values.js";

/** A record, and how it came to be. */
export interface TracedRecord extends DumpedRecord {
  statement: Statement;
  /** The defms that instantiated it, outermost first, and then its def. */
  path: Declaration[];
}

const placeOf = ({ file, line }: Token) => `${basename(file.path)}:${line}`;

/** TableGen locates a def at its name or, without one, at its keyword or its class. A defm is at its multiclasses. */
const placesOf = ({ kind, keyword, name, parents }: Declaration) =>
  (kind === "defm" ? parents.map((parent) => parent.name) : [keyword, name[0] ?? parents[0]?.name ?? keyword]).map(
    placeOf,
  );

const wordsOf = ({ tokens, surroundings }: Statement) =>
  [...tokens, ...surroundings.flatMap(({ value }) => value)].filter(({ kind }) => kind === "word");

export function makesRecords({ declarations }: Statement): boolean {
  return declarations.some(({ kind }) => kind === "def" || kind === "defm");
}

export function titleOf({ declarations: [declaration], variable, tokens }: Statement): string {
  const name = variable ? [variable.name] : (declaration?.name ?? []);
  return name.length > 0 ? spell(name) : `the anonymous ${firstOf(tokens).text}`;
}

/** A record is located by its outermost defm and its def. Under an `if` in a multiclass, TableGen gives only the def. */
function keysOf(path: Declaration[]): string[] {
  const [outermost, def] = [present(path[0]), present(path.at(-1))];
  const prefixes = outermost === def ? [""] : ["", ...placesOf(outermost).map((place) => `${place} `)];
  return [...new Set(prefixes.flatMap((prefix) => placesOf(def).map((place) => prefix + place)))];
}

/** Several defs may share a line, and a class that is instantiated inside a value makes a record there too. */
function chooseMaker<Maker extends { path: Declaration[] }>(record: DumpedRecord, makers: Maker[]): Maker | undefined {
  const isAnonymous = /anonymous_\d+/.test(record.name);
  const fitting = makers.filter(
    ({ path }) =>
      isAnonymous === path.some(({ name }) => name.length === 0) &&
      path.at(-1)?.parents.every(({ name }) => record.classes.includes(name.text)),
  );
  if (fitting.length < 2) return fitting[0];
  // The places of its defms count most, and then how much of its name is spelled out on the way.
  const scores = fitting.map(({ path }) => {
    const placed = path.filter((each) => placesOf(each).some((place) => record.places.includes(place)));
    const parts = path.flatMap(({ name }) => name.map(({ text }) => text.replaceAll('"', "")));
    return 1000 * placed.length + parts.filter((part) => record.name.includes(part)).join("").length;
  });
  return fitting[scores.indexOf(Math.max(...scores))];
}

export class Program {
  /** Classes and multiclasses have a namespace each. */
  readonly templates = { class: new Map<string, Declaration>(), multiclass: new Map<string, Declaration>() };
  readonly records = new Map<string, TracedRecord>();
  readonly variables = new Map<string, Statement>();
  private readonly recordsByStatement: Map<Statement, TracedRecord[]>;
  private readonly definers: Map<string, { statement: Statement }[]>;
  private readonly statementsByFile: Map<Token["file"], Statement[]>;
  private words?: Map<string, Token[]>;

  constructor(
    readonly statements: Statement[],
    dumped: DumpedRecord[],
  ) {
    const names: { name: string; statement: Statement }[] = [];
    for (const statement of statements) {
      const { declarations, variable, sets } = statement;
      for (const declaration of declarations) {
        if (declaration.kind !== "class" && declaration.kind !== "multiclass") continue;
        const name = spell(declaration.name);
        this.templates[declaration.kind].set(name, declaration);
        names.push({ name, statement });
      }
      if (variable) this.variables.set(variable.name.text, statement);
      for (const name of variable ? [variable.name.text] : sets) names.push({ name, statement });
    }

    const makers = statements
      .filter(makesRecords)
      .flatMap((statement) =>
        statement.declarations.flatMap((each) => this.pathsFrom(each).map((path) => ({ statement, path }))),
      );
    const keyed = makers.flatMap((maker) => keysOf(maker.path).map((key) => ({ key, maker })));
    const makersByKey = groupBy(keyed, ({ key }) => key);
    for (const record of dumped) {
      const { places } = record;
      const candidates =
        makersByKey.get(places.length > 1 ? `${places[0]} ${places.at(-1)}` : present(places[0])) ?? [];
      const maker = chooseMaker(
        record,
        candidates.map(({ maker }) => maker),
      );
      if (maker) this.records.set(record.name, { ...record, ...maker });
    }

    this.recordsByStatement = groupBy(this.records.values(), ({ statement }) => statement);
    this.definers = groupBy([...names, ...this.records.values()], ({ name }) => name);
    this.statementsByFile = groupBy(statements, ({ tokens }) => firstOf(tokens).file);
  }

  /** The defs and defms that a defm, or a multiclass by inheritance, instantiates. */
  private membersOf({ members, parents }: Declaration): Declaration[] {
    const inherited = parents.flatMap(({ name }) => this.templates.multiclass.get(name.text) ?? []);
    return [...members, ...inherited.flatMap((multiclass) => this.membersOf(multiclass))];
  }

  /** Every way from a def or a defm down to a def. */
  private pathsFrom(declaration: Declaration): Declaration[][] {
    if (declaration.kind !== "defm") return declaration.kind === "def" ? [[declaration]] : [];
    return this.membersOf(declaration).flatMap((member) =>
      this.pathsFrom(member).map((path) => [declaration, ...path]),
    );
  }

  /** A def makes one record, and a defm or a loop makes many. */
  recordsOf(statement: Statement): TracedRecord[] {
    const records = this.recordsByStatement.get(statement) ?? [];
    return firstOf(statement.tokens).text === "def" ? records.slice(0, 1) : records;
  }

  /** The statements that define a record, a class, a multiclass or a variable. */
  definersOf(name: string): Statement[] {
    return this.definers.get(name)?.map(({ statement }) => statement) ?? [];
  }

  /** There is none for a token in the head of a `let` block. */
  readonly statementAt = memoize((token: Token): Statement | undefined => {
    const statement = this.statementsByFile
      .get(token.file)
      ?.findLast(({ tokens }) => firstOf(tokens).start <= token.start);
    return statement?.tokens.includes(token) ? statement : undefined;
  });

  private readonly namedBy = memoize((statement: Statement): Statement[] =>
    [...new Set(wordsOf(statement).map(({ text }) => text))].flatMap((name) => this.definersOf(name)),
  );

  /** Every place where a name is written. */
  occurrencesOf(name: string): Token[] {
    this.words ??= groupBy(this.statements.flatMap(wordsOf), ({ text }) => text);
    return [...new Set(this.words.get(name))];
  }

  /** The statements, and all that they name, directly or not. */
  closureOf(statements: Iterable<Statement>): Set<Statement> {
    const closure = new Set(statements);
    for (const statement of closure) for (const named of this.namedBy(statement)) closure.add(named);
    return closure;
  }

  /** The statements, and all that name them, directly or not. */
  usersOf(statements: Statement[]): Set<Statement> {
    const users = new Set(statements);
    for (const statement of this.statements) {
      if (this.namedBy(statement).some((named) => users.has(named))) users.add(statement);
    }
    return users;
  }
}
