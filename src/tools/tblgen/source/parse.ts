/** Finds the statements of a TableGen program, and in each the places where values are written. */
import { InputError } from "../../../support/errors.js";
import type { Token } from "./tokens.js";
import { type Argument, findEnd, findItems, firstOf, readArguments, type Value } from "./values.js";

/** A name that is given a value. A parameter without a default, or a field without a value, has an empty one. */
export interface Binding {
  kind: "field" | "let" | "defvar" | "foreach" | "parameter";
  name: Token;
  value: Value;
  /** `let bits{3-0} = ...` leaves the rest of the field as it was. */
  isPartial?: boolean;
}

export interface Parent {
  name: Token;
  arguments: Argument[];
}

export interface Declaration {
  kind: "class" | "multiclass" | "def" | "defm";
  keyword: Token;
  /** Empty for an anonymous def. */
  name: Value;
  parameters: Binding[];
  parents: Parent[];
  body: Binding[];
  /** The defs and defms of a multiclass. */
  members: Declaration[];
  /** The `let`s, `foreach`es and `defvar`s in force around it, outermost first. */
  surroundings: Binding[];
  /** Its `;` or `}`. */
  last: Token;
}

/** What can be taken out of a file whole: a class, a def, a loop. `let` and `defset` blocks hold several. */
export interface Statement {
  index: number;
  tokens: Token[];
  declarations: Declaration[];
  /** The `let`s around it. */
  surroundings: Binding[];
  /** How many blocks are open after it. */
  blocks: number;
  /** What a `defvar` defines. */
  variable?: Binding;
  /** The `defset`s that collect its records. */
  sets: string[];
}

/** Where parsed declarations go. Without `into`, each is a statement of its own. */
interface Context {
  surroundings: Binding[];
  blocks: number;
  sets: string[];
  into?: Declaration[];
}

export function parseStatements(tokens: Token[]): Statement[] {
  const statements: Statement[] = [];
  let at = 0;

  function take(): Token {
    const token = tokens[at++];
    if (token) return token;
    throw new InputError(`${tokens.at(-1)?.file.path} ends in TableGen syntax that glasscl does not know`);
  }

  function accept(text: string): boolean {
    if (tokens[at]?.text !== text) return false;
    at++;
    return true;
  }

  function takeUntil(...stops: string[]): Value {
    const start = at;
    at = findEnd(tokens, at, ...stops);
    return tokens.slice(start, at);
  }

  /** `TYPE name = value`, `name = value` or `name{3-0} = value`. */
  function bindingOf(kind: Binding["kind"], written: Value): Binding {
    const equals = findEnd(written, 0, "=");
    const isTyped = kind === "field" || kind === "parameter";
    const isPartial = !isTyped && equals > 1;
    const name = firstOf(written.slice(isTyped ? equals - 1 : 0));
    return { kind, name, value: written.slice(equals + 1), isPartial };
  }

  function bindingsOf(kind: Binding["kind"], written: Value): Binding[] {
    return findItems(written, 0).map(([from, to]) => bindingOf(kind, written.slice(from, to)));
  }

  function takeAngled(): Value {
    if (!accept("<")) return [];
    const inside = takeUntil();
    take();
    return inside;
  }

  function parseBody(): Binding[] {
    const body: Binding[] = [];
    while (!accept("}")) {
      const kind = accept("let") ? "let" : accept("defvar") ? "defvar" : "field";
      const written = takeUntil(";");
      take();
      if (written[0] && !["assert", "dump"].includes(written[0].text)) body.push(bindingOf(kind, written));
    }
    return body;
  }

  function parseDeclaration(kind: Declaration["kind"], keyword: Token, { surroundings }: Context): Declaration {
    const isTemplate = kind === "class" || kind === "multiclass";
    const name = isTemplate ? [take()] : takeUntil(":", ";", "{");
    const parameters = bindingsOf("parameter", takeAngled());
    const parents: Parent[] = [];
    while (accept(":") || accept(",")) parents.push({ name: take(), arguments: readArguments(takeAngled(), 0) });

    const members: Declaration[] = [];
    let body: Binding[] = [];
    if (kind === "multiclass") parseBlock({ surroundings, blocks: 0, sets: [], into: members });
    else if (take().text === "{") body = parseBody();
    const last = firstOf(tokens.slice(at - 1, at));
    return { kind, keyword, name, parameters, parents, body, members, surroundings, last };
  }

  /** One statement, or several in braces. */
  function parseBlock(outer: Context, bindings: Binding[] = []): void {
    const context = { ...outer, surroundings: [...outer.surroundings, ...bindings] };
    if (accept("{")) {
      context.blocks++;
      while (!accept("}")) parseStatement(context);
    } else parseStatement(context);
  }

  function parseStatement(context: Context): void {
    const start = at;
    const keyword = take();
    const declarations = context.into ?? [];
    const inner = { ...context, into: declarations };
    let variable: Binding | undefined;

    switch (keyword.text) {
      case ";":
        return;
      case "let": {
        const bindings = bindingsOf("let", takeUntil("in"));
        take();
        parseBlock(context, bindings);
        return;
      }
      case "defset": {
        const { name } = bindingOf("field", takeUntil("{"));
        parseBlock({ ...context, sets: [...context.sets, name.text] });
        return;
      }
      case "foreach": {
        const iterator = bindingOf("foreach", takeUntil("in"));
        take();
        parseBlock(inner, [iterator]);
        break;
      }
      case "if":
        takeUntil("then");
        take();
        parseBlock(inner);
        if (accept("else")) parseBlock(inner);
        break;
      case "class":
      case "multiclass":
      case "def":
      case "defm":
        declarations.push(parseDeclaration(keyword.text, keyword, context));
        break;
      default: {
        const written = takeUntil(";");
        take();
        if (keyword.text === "defvar") variable = bindingOf("defvar", written);
        if (variable && context.into) context.surroundings = [...context.surroundings, variable];
      }
    }
    if (context.into) return;
    const { surroundings, blocks, sets } = context;
    const index = statements.length;
    statements.push({ index, tokens: tokens.slice(start, at), declarations, surroundings, blocks, variable, sets });
  }

  const top: Context = { surroundings: [], blocks: 0, sets: [] };
  while (at < tokens.length) parseStatement(top);
  return statements;
}
