/** Turns a list of edits of one source into choices, any set of which can be made without parsing again. */
import type { Reduction, Source } from "../specimen.js";
import { bodyOf, contains, type Span, Syntax } from "./syntax.js";
import { layOut, weigh } from "./tokens.js";

export interface Splice extends Span {
  text?: string;
}

export interface Edit {
  splices: Splice[];
  /** The launch's argument that goes with it. */
  drops?: string;
  /** Whether its new text mentions what it removes, as when code moves. */
  moves?: boolean;
}

export const remove = (...spans: Span[]): Edit => ({ splices: spans.map(({ start, end }) => ({ start, end })) });
export const replace = ({ start, end }: Span, text: string): Edit => ({ splices: [{ start, end, text }] });

/** Only what is around the parts goes, so they can be edited further. */
export function keepOnly(whole: Span, ...parts: Span[]): Edit {
  const starts = [whole.start, ...parts.map(({ end }) => end)];
  const gaps = starts.map((start, index) => ({ start, end: parts[index]?.start ?? whole.end }));
  return { splices: gaps.filter(({ start, end }) => start < end) };
}

const FUSES = /^(\w\w|[-+*/&|<>=!^%]{2})$/;

/** The splices must not overlap. Tokens that would run together are kept apart. */
export function spliceText(source: string, splices: Splice[], { start, end }: Span = { start: 0, end: source.length }) {
  const pieces: string[] = [];
  let at = start;
  for (const splice of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    pieces.push(source.slice(at, splice.start), splice.text ?? "");
    at = splice.end;
  }
  const kept = [...pieces, source.slice(at, end)].filter(Boolean);
  return kept
    .map((piece, index) => (FUSES.test(`${kept[index - 1]?.at(-1)}${piece[0]}`) ? ` ${piece}` : piece))
    .join("");
}

class Editor {
  /** Each declaration, with the places that mention it. */
  readonly #needed: { place: number; mentions: number[] }[];

  constructor(
    private readonly current: Source,
    private readonly syntax: Syntax,
    private readonly edits: Edit[],
  ) {
    const kernels = syntax.nodes.filter(({ isKernel }) => isKernel);
    const tested = current.launch?.kernel ?? (kernels.length === 1 ? kernels[0]?.name : undefined);
    this.#needed = syntax.nodes
      .filter((node) => node.kind.endsWith("Decl") && (node.kind !== "FunctionDecl" || bodyOf(node)))
      .map((node) => ({
        place: node.nameStart,
        // Nothing removes the place just past the end.
        mentions:
          node.isKernel && node.name === tested
            ? [syntax.source.length]
            : syntax.mentionsOf(node).map(({ start }) => start),
      }))
      .reverse();
  }

  make(indices: readonly number[]): Source {
    let edits = indices.flatMap((index) => this.edits[index] ?? []);
    for (let idle = this.#findIdle(edits); idle.size > 0; idle = this.#findIdle(edits)) {
      edits = edits.filter((edit) => !idle.has(edit));
    }
    const { source, isTidy, launch } = this.current;
    const splices: Splice[] = [];
    for (const splice of edits.flatMap((edit) => edit.splices).sort((a, b) => a.start - b.start || b.end - a.end)) {
      if (splice.start >= (splices.at(-1)?.end ?? 0)) splices.push(splice);
    }
    const text = spliceText(source, splices);
    const args = Object.entries(launch?.args ?? {}).filter(([name]) => !edits.some(({ drops }) => drops === name));
    return {
      ...this.current,
      source: isTidy ? layOut(text) : text,
      launch: launch && { ...launch, args: Object.fromEntries(args) },
    };
  }

  /** The edits that cannot be made: they cut into what an earlier one changed, or take a declaration that is in use. */
  #findIdle(edits: Edit[]): Set<Edit> {
    const owners = new Array<Edit | undefined>(this.syntax.source.length + 1);
    const idle = new Set<Edit>();
    for (const edit of edits) {
      // It may swallow an earlier edit whole, unless either moves code.
      const clashes = (span: Splice) =>
        owners.slice(span.start, span.end).some((other) => {
          const isInside = other?.splices.every((inner) => contains(span, inner) && !contains(inner, span));
          return other && (!isInside || other.moves || edit.moves);
        });
      if (edit.splices.some(clashes)) idle.add(edit);
      else for (const { start, end } of edit.splices) owners.fill(edit, start, end);
    }
    if (idle.size > 0) return idle;
    const isKept = (place: number) => {
      const owner = owners[place];
      return !owner || idle.has(owner) || owner.moves;
    };
    for (const { place, mentions } of this.#needed) {
      const owner = owners[place];
      if (owner && !owner.moves && mentions.some(isKept)) idle.add(owner);
    }
    return idle;
  }
}

/** A reduction that changes nothing leaves the tree good for the next. */
let parsed: Syntax | undefined;

/** `list` gives undefined when it has no more levels. */
export function editing(list: (syntax: Syntax, level: number) => Edit[] | undefined, isSingly = false): Reduction {
  return (current, level) => {
    const { source, options } = current;
    if (parsed?.source !== source || parsed.options !== options) parsed = new Syntax(source, options);
    const edits = list(parsed, level);
    if (!edits) return undefined;
    const editor = new Editor(current, parsed, edits);
    let base: { made: readonly number[]; weight: number } | undefined;
    return {
      count: edits.length,
      isSingly,
      apply(made, added) {
        if (base?.made !== made) base = { made, weight: weigh(editor.make(made).source) };
        const candidate = editor.make([...made, ...added]);
        return weigh(candidate.source) < base.weight ? candidate : undefined;
      },
    };
  };
}

/** For a reduction that has one level. */
export const once =
  (list: (syntax: Syntax) => Edit[]) =>
  (syntax: Syntax, level: number): Edit[] | undefined =>
    level === 0 ? list(syntax) : undefined;
