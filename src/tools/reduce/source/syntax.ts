/** Clang's syntax tree, cut down to what stands in the source's own text. */
import { entryOf } from "../../../support/maps.js";
import { dumpSyntaxTree } from "./clang.js";
import { matchBrackets, type Token, tokenise } from "./tokens.js";

export interface Span {
  start: number;
  end: number;
}

export interface Node extends Span {
  kind: string;
  parent: Node | undefined;
  children: Node[];
  /** Its place among its parent's parts, some of which may be absent, as in `for (;;)`. */
  slot: number;
  /** Without the qualifiers of a private value. */
  type: string;
  /** Whether it is a number or a vector of them, under whatever name. */
  isNumber: boolean;
  isVector: boolean;
  /** Whether it is an expression whose value is read, and not a place. */
  isValue: boolean;
  /** Whether it stands where a statement does. Its span then takes in its semicolon. */
  isStatement: boolean;
  isKernel: boolean;
  operator?: string;
  /** Of a declaration, or of the one that it refers to. */
  name?: string;
  nameStart: number;
  /** What it declares or refers to. */
  symbol?: string;
}

interface Place {
  offset?: number;
  tokLen?: number;
  includedFrom?: unknown;
  isMacroArgExpansion?: boolean;
  spellingLoc?: Place;
  expansionLoc?: Place;
}

interface Dumped {
  id?: string;
  kind?: string;
  name?: string;
  loc?: Place;
  range?: { begin: Place; end: Place };
  type?: { qualType: string; desugaredQualType?: string };
  valueCategory?: string;
  opcode?: string;
  referencedDecl?: Dumped;
  referencedMemberDecl?: string;
  inner?: Dumped[];
}

const INVISIBLE = ["ImplicitCastExpr", "ConstantExpr", "ExprWithCleanups"];
const TYPE_DECLARATIONS = ["TypedefDecl", "RecordDecl"];

/** For each kind of node that holds statements, the first slot that is one. */
const FIRST_STATEMENT_SLOT: Record<string, number> = {
  CompoundStmt: 0,
  IfStmt: 1,
  ForStmt: 4,
  WhileStmt: 1,
  SwitchStmt: 1,
  CaseStmt: 1,
  DefaultStmt: 0,
  LabelStmt: 0,
  AttributedStmt: 0,
  TranslationUnitDecl: 0,
  RecordDecl: 0,
};

const NUMBER_TYPE =
  /^(unsigned |signed )?(char|short|int|long|bool|half|float|double)( __attribute__\(\(ext_vector_type\(\d+\)\)\))?$/;

const withoutQualifiers = (type: string) =>
  type.replace(/\b(__private|const|volatile|__global|__local|__constant)\b ?/g, "").trim();

/** A function has one name in all its declarations. */
const symbolOf = ({ kind, name, id }: Dumped) => (kind === "FunctionDecl" ? name : id);

export class Syntax {
  readonly tokens: Token[];
  readonly brackets: Map<number, number>;
  /** Parents come before their children. There are none if clang cannot make a tree. */
  readonly nodes: Node[] = [];
  readonly hasErrors: boolean;
  readonly #references = new Map<string, Node[]>();
  readonly #tokenAt: Map<number, number>;
  readonly #tokenEndingAt: Map<number, number>;

  constructor(
    readonly source: string,
    readonly options: string,
  ) {
    this.tokens = tokenise(source);
    this.brackets = matchBrackets(this.tokens);
    this.#tokenAt = new Map(this.tokens.map(({ start }, index) => [start, index]));
    this.#tokenEndingAt = new Map(this.tokens.map(({ end }, index) => [end, index]));
    const { json, hasErrors } = dumpSyntaxTree(source, options);
    this.hasErrors = hasErrors;
    const { inner = [] }: Dumped = json ? JSON.parse(json) : {};
    for (const [slot, dumped] of inner.entries()) this.#add(dumped, undefined, slot, false);
  }

  textOf({ start, end }: Span): string {
    return this.source.slice(start, end);
  }

  ofKind(...kinds: string[]): Node[] {
    return this.nodes.filter(({ kind }) => kinds.includes(kind));
  }

  referencesTo({ symbol = "" }: Node): Node[] {
    return this.#references.get(symbol) ?? [];
  }

  /** The tree has no nodes for mentions of a type, so those go by its name. */
  mentionsOf(declaration: Node): Span[] {
    if (!TYPE_DECLARATIONS.includes(declaration.kind)) return this.referencesTo(declaration);
    return this.tokens.filter(({ text }) => text === declaration.name);
  }

  /** A macro's own text stands at its name and its arguments, and an argument where it is written. */
  #locate(place: Place | undefined, side: keyof Span): number | undefined {
    const { expansionLoc, spellingLoc } = place ?? {};
    const isWritten = expansionLoc?.isMacroArgExpansion && !spellingLoc?.includedFrom;
    const { offset, tokLen = 0, includedFrom } = (isWritten ? spellingLoc : expansionLoc) ?? place ?? {};
    if (offset === undefined || includedFrom || !this.#tokenAt.has(offset)) return undefined;
    if (side === "start") return offset;
    const next = (this.#tokenAt.get(offset) ?? 0) + 1;
    const close = expansionLoc && !isWritten && this.tokens[next]?.text === "(" ? this.brackets.get(next) : undefined;
    return this.tokens[close ?? -1]?.end ?? offset + tokLen;
  }

  #add(dumped: Dumped, parent: Node | undefined, slot: number, isRead: boolean): void {
    const { kind = "", inner = [], range, referencedDecl } = dumped;
    const [start, end] = [this.#locate(range?.begin, "start"), this.#locate(range?.end, "end")];
    if (start === undefined || end === undefined || start >= end || /(Attr|Type|Comment)$/.test(kind)) return;
    const isValue = isRead || dumped.valueCategory === "prvalue";
    if (INVISIBLE.includes(kind)) {
      for (const child of inner) this.#add(child, parent, slot, isValue);
      return;
    }

    const holder = parent?.kind ?? "TranslationUnitDecl";
    const isStatement = holder === "DoStmt" ? slot === 0 : slot >= (FIRST_STATEMENT_SLOT[holder] ?? Infinity);
    const next = this.tokens[(this.#tokenEndingAt.get(end) ?? Number.NaN) + 1];
    const takesNext = isStatement && next?.text === ";" && kind !== "CompoundStmt" && this.source[end - 1] !== ";";
    const { qualType = "", desugaredQualType = qualType } = dumped.type ?? {};
    const reference = referencedDecl ? symbolOf(referencedDecl) : dumped.referencedMemberDecl;
    const node: Node = {
      ...{ kind, parent, slot, start, isValue, isStatement },
      end: takesNext ? next.end : end,
      children: [],
      type: withoutQualifiers(qualType),
      isNumber: NUMBER_TYPE.test(withoutQualifiers(desugaredQualType)),
      isVector: desugaredQualType.includes("ext_vector_type"),
      isKernel: inner.some((each) => each.kind?.endsWith("KernelAttr")),
      operator: dumped.opcode,
      name: referencedDecl?.name ?? dumped.name,
      nameStart: this.#locate(dumped.loc, "start") ?? start,
      symbol: reference ?? (kind.endsWith("Decl") ? symbolOf(dumped) : undefined),
    };
    if (reference) entryOf(this.#references, reference, () => []).push(node);
    this.nodes.push(node);
    parent?.children.push(node);
    for (const [index, child] of inner.entries()) this.#add(child, node, index, false);
  }
}

export const contains = (outer: Span, inner: Span): boolean => outer.start <= inner.start && inner.end <= outer.end;
export const ancestorsOf = ({ parent }: Node): Node[] => (parent ? [parent, ...ancestorsOf(parent)] : []);
export const bodyOf = ({ children }: Node): Node | undefined => children.find(({ kind }) => kind === "CompoundStmt");
