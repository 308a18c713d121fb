/**
 * Follows a field of a record back to the places where its value was written: through `let`s, template arguments,
 * variables, defms and the records that it refers to. Nothing is evaluated, so both arms of an `!if` count. The result
 * is what may have shaped the field; experiments tell what did.
 */
import { present } from "../../../support/errors.js";
import { memoize } from "../../../support/maps.js";
import type { Binding, Declaration, Parent } from "./parse.js";
import type { Program, TracedRecord } from "./program.js";
import type { Token } from "./tokens.js";
import { type Argument, findEnd, firstOf, readArguments, spell, type Value } from "./values.js";

/** One hop of a value on its way to a field. `next` is nearer to the field. */
export interface Hop {
  at: Value;
  description: string;
  /** The field that the hop sets, and the named record that has it. */
  field?: string;
  record?: string;
  next?: Hop;
}

interface Scope {
  names: Map<string, Source>;
  outer?: Scope;
  /** The record under construction, whose fields are names too. */
  fields?: Fields;
  /** The inheritances and defms that lead from the record to this scope, innermost first. */
  descent: Hop[];
}

/** A value, and the scope that gives its names their meaning. */
interface Source {
  value: Value;
  scope: Scope;
  hop: Hop;
}

type Fields = Map<string, Source[]>;

/** A value that flows into a field. */
export interface Inflow {
  value: Value;
  hop: Hop;
  /** Whether it is part of the field itself, and not of a record that the field refers to. */
  isDirect: boolean;
  descent: Hop[];
}

const DESCRIPTIONS: Record<Binding["kind"], (name: string) => string> = {
  field: (name) => `field ${name}`,
  let: (name) => `let ${name}`,
  defvar: (name) => `defvar ${name}`,
  foreach: (name) => `foreach ${name}`,
  parameter: (name) => `default of parameter ${name}`,
};

function sourceOf({ kind, name, value }: Binding, scope: Scope): Source {
  const field = kind === "field" || kind === "let" ? name.text : undefined;
  const at = kind === "parameter" && value.length > 0 ? value : [name, ...value.slice(-1)];
  return { value, scope, hop: { at, description: DESCRIPTIONS[kind](name.text), field } };
}

function innerScope(outer: Scope, fields = outer.fields): Scope {
  return { names: new Map(), outer, fields, descent: outer.descent };
}

function lookUp(scope: Scope | undefined, name: string): Source | undefined {
  return scope && (scope.names.get(name) ?? lookUp(scope.outer, name));
}

function applyBindings(bindings: Binding[], scope: Scope, fields: Fields): void {
  for (const binding of bindings) {
    const { kind, name, isPartial } = binding;
    const source = sourceOf(binding, scope);
    if (kind !== "field" && kind !== "let") scope.names.set(name.text, source);
    else fields.set(name.text, [...((isPartial && fields.get(name.text)) || []), source]);
  }
}

/** The scope inside a class or a multiclass, given the arguments that `caller` wrote. */
function enter(template: Declaration, given: Argument[], caller: Scope, hop: Hop): Scope {
  const scope: Scope = { names: new Map(), fields: caller.fields, descent: [hop, ...caller.descent] };
  for (const [position, parameter] of template.parameters.entries()) {
    const name = parameter.name.text;
    const argument = given.find((each, index) => (each.name ? each.name === name : index === position));
    const description = `argument ${name} of ${spell(template.name)}`;
    const passed = argument && { value: argument.value, scope: caller, hop: { at: argument.value, description } };
    scope.names.set(name, passed ?? sourceOf(parameter, scope));
  }
  return scope;
}

export class Flow {
  constructor(private readonly program: Program) {}

  private inherit({ name, arguments: given }: Parent, caller: Scope, fields: Fields): void {
    const template = this.program.templates.class.get(name.text);
    if (!template) return;
    const hop = { at: [name], description: `derives from ${name.text}` };
    this.build(template, enter(template, given, { ...caller, fields }, hop), fields);
  }

  /** Later settings win: the parents in order, then the `let`s around the declaration, then its body. */
  private build(declaration: Declaration, outer: Scope, fields: Fields, buildMember?: (scope: Scope) => void): void {
    const scope = innerScope(outer, fields);
    const lets: Fields = new Map();
    applyBindings(declaration.surroundings, scope, lets);
    buildMember?.(scope);
    for (const parent of declaration.parents) this.inherit(parent, scope, fields);
    for (const [name, sources] of lets) fields.set(name, sources);
    applyBindings(declaration.body, scope, fields);
  }

  /** The scope of `member` within one of the multiclasses that `user` names, or within one that those inherit. */
  private enterMulticlass(user: Declaration, member: Declaration, caller: Scope): Scope | undefined {
    for (const { name, arguments: given } of user.parents) {
      const multiclass = this.program.templates.multiclass.get(name.text);
      if (!multiclass) continue;
      const scope = enter(multiclass, given, caller, { at: [name], description: `${user.kind} of ${name.text}` });
      const named = { value: user.name, scope: caller, hop: { at: user.name, description: "NAME of the defm" } };
      const recordName = user.kind === "defm" && user.name.length > 0 ? named : lookUp(caller, "NAME");
      if (recordName) scope.names.set("NAME", recordName);
      const found = multiclass.members.includes(member) ? scope : this.enterMulticlass(multiclass, member, scope);
      if (found) return found;
    }
    return undefined;
  }

  private readonly fieldsOf = memoize(({ path }: TracedRecord): Fields => {
    const fields: Fields = new Map();
    const buildFrom = (depth: number, outer: Scope): void => {
      const declaration = present(path[depth]);
      const member = path[depth + 1];
      this.build(declaration, outer, fields, (scope) => {
        if (member) buildFrom(depth + 1, present(this.enterMulticlass(declaration, member, scope)));
      });
    };
    buildFrom(0, { names: new Map(), descent: [] });
    return fields;
  });

  /** For each field of the record, the values that flow into it, nearest first. */
  inflowsOf(record: TracedRecord): Map<string, Inflow[]> {
    return new Map([...this.fieldsOf(record)].map(([field, sources]) => [field, this.follow(sources, record.name)]));
  }

  private follow(roots: Source[], rootRecord: string): Inflow[] {
    const queue: (Inflow & { scope: Scope })[] = [];
    const seen = new Set<Source | Binding | Token>();
    const add = (source: Source, next: Hop | undefined, isDirect: boolean, record?: string) => {
      if (seen.has(source)) return;
      seen.add(source);
      const { value, scope, hop } = source;
      queue.push({ value, scope, isDirect, hop: { ...hop, record, next }, descent: scope.descent });
    };
    for (const source of roots) add(source, undefined, true, rootRecord);

    for (const { value, scope, hop: whole, isDirect } of queue) {
      for (let at = 0; at < value.length; at++) {
        const token = present(value[at]);
        if (token.kind !== "word" || value[at - 1]?.text === ".") continue;
        // A value may span many lines, and the one that matters is where this name is used.
        const hop = { ...whole, at: [token] };
        /** `Record.field` uses one field in place, while a bare `Record` hands them all to the generator. */
        const addFields = (fields: Fields, end: number, record?: string) => {
          const selected = value[end]?.text === "." ? value[end + 1]?.text : undefined;
          const sources = selected ? (fields.get(selected) ?? []) : [...fields.values()].flat();
          for (const source of sources) add(source, hop, isDirect && selected !== undefined, record);
        };
        const template = value[at + 1]?.text === "<" && this.program.templates.class.get(token.text);
        if (template) {
          // A class that is met again, as in a recursion, is not entered again: its arguments are followed in place.
          if (seen.has(token)) continue;
          seen.add(token);
          const fields: Fields = new Map();
          const given = readArguments(value, at + 2);
          const inside = enter(template, given, scope, { at: [token], description: `instance of ${token.text}` });
          this.build(template, { ...inside, descent: [] }, fields);
          at = findEnd(value, at + 2);
          addFields(fields, at + 1);
          continue;
        }
        const bound = lookUp(scope, token.text);
        const local = bound ? [bound] : scope.fields?.get(token.text);
        const record = this.program.records.get(token.text);
        const variable = this.program.variables.get(token.text)?.variable;
        if (local) for (const source of local) add(source, hop, isDirect && value[at + 1]?.text !== ".");
        else if (record) addFields(this.fieldsOf(record), at + 1, record.name);
        else if (variable) add(this.sourceOfVariable(variable), hop, isDirect);
      }
    }
    return queue;
  }

  private readonly sourceOfVariable = memoize((variable: Binding) =>
    sourceOf(variable, { names: new Map(), descent: [] }),
  );
}

/** The tokens that are written in the value itself. Those of a template argument are a value of their own. */
export function ownTokens({ value }: Inflow): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < value.length; at++) {
    tokens.push(present(value[at]));
    if (firstOf(tokens.slice(-1)).kind === "word" && value[at + 1]?.text === "<") at = findEnd(value, at + 2);
  }
  return tokens;
}
