/** Edits that move code to where it is used. They need not keep its meaning, since each is tested. */
import { type Edit, type Splice, spliceText } from "./edits.js";
import { ancestorsOf, bodyOf, contains, type Node, type Span, type Syntax } from "./syntax.js";

const move = (...splices: Splice[]): Edit => ({ splices, moves: true });
const put = ({ start, end }: Span, text = ""): Splice => ({ start, end, text });

function asOperand(syntax: Syntax, value: Node, text = syntax.textOf(value)): string {
  return value.kind.endsWith("Operator") ? `(${text})` : text;
}

/**
 *   int x = e; f(x);        ->  f(e);
 *   int x = e; x = g(x);    ->  int x = g(e);
 */
export function variables(syntax: Syntax): Edit[] {
  return syntax.ofKind("DeclStmt").flatMap((statement) => {
    const [variable, another] = statement.children;
    if (!variable || another || !statement.isStatement) return [];
    const [value] = variable.children;
    const references = syntax.referencesTo(variable);
    const [first] = references;
    if (!first) return [];
    const substitute = (places: Node[]) => (value ? places.map((place) => put(place, asOperand(syntax, value))) : []);
    if (value && references.every(({ isValue }) => isValue)) return [move(put(statement), ...substitute(references))];

    const assignment = first.parent;
    const source = assignment?.children[1];
    if (!assignment?.isStatement || !source || first.slot !== 0 || !/^[-+*/%&|^]?=$/.test(assignment.operator ?? ""))
      return [];
    const head = `${syntax.textOf({ start: statement.start, end: variable.nameStart })}${variable.name} = `;
    const operator = assignment.operator?.slice(0, -1);
    const old = operator && value ? `${asOperand(syntax, value)} ${operator} ` : "";
    const inner = references.filter((reference) => contains(source, reference));
    return [move(put(statement), put({ start: first.start, end: source.start }, head + old), ...substitute(inner))];
  });
}

/**
 * A variable that is never set, in a function that is never called. As a parameter it has a value.
 *
 *   void f() { int x; g(x); }  ->  void f(int x) { g(x); }
 */
export function unsetVariables(syntax: Syntax): Edit[] {
  return syntax.ofKind("DeclStmt").flatMap((statement) => {
    const owner = ancestorsOf(statement).at(-1);
    const [variable, another] = statement.children;
    if (!owner || !variable || another || variable.children.length > 0 || syntax.referencesTo(owner).length > 0)
      return [];
    const open = syntax.tokens.find(({ start }) => start > owner.nameStart);
    // The layout takes a comma that is left over.
    return open ? [move(put(open, `(${syntax.textOf(variable)}, `), put(statement))] : [];
  });
}

/** New names for a function's variables where the caller has the same. */
function renamings(syntax: Syntax, callee: Node, caller: Node): Splice[] {
  const taken = new Set(syntax.tokens.filter((token) => contains(caller, token)).map(({ text }) => text));
  return syntax
    .ofKind("VarDecl", "ParmVarDecl")
    .filter((variable) => contains(callee, variable) && taken.has(variable.name ?? ""))
    .flatMap((variable) => {
      const { name = "", nameStart } = variable;
      let number = 2;
      while (syntax.source.includes(name + number)) number++;
      const places = [{ start: nameStart, end: nameStart + name.length }, ...syntax.referencesTo(variable)];
      return places.map((place) => put(place, name + number));
    });
}

/**
 * A function that is called once. An early return no longer leaves it.
 *
 *   int f(int p) { s; return e; }  ...  y = f(a);     ->  int p = a; s; y = (e);
 */
export function functions(syntax: Syntax): Edit[] {
  return syntax.ofKind("FunctionDecl").flatMap((callee) => {
    const body = bodyOf(callee);
    const [reference, another] = syntax.referencesTo(callee);
    const call = reference?.parent;
    if (!body || another || call?.kind !== "CallExpr" || contains(callee, call)) return [];
    const returns = syntax.ofKind("ReturnStmt").filter((each) => contains(body, each));
    const ending = returns.find((each) => each === body.children.at(-1));
    const statement = [call, ...ancestorsOf(call)].find(({ isStatement }) => isStatement);
    const caller = ancestorsOf(call).at(-1);
    if (!statement || !caller) return [];

    const early = returns
      .filter((each) => each !== ending)
      .map(({ start }) => put({ start, end: start + "return".length }));
    const names = [...renamings(syntax, callee, caller), ...early];
    const renamed = (span: Span) =>
      spliceText(
        syntax.source,
        names.filter((name) => contains(span, name)),
        span,
      );
    const bindings = callee.children
      .filter(({ kind }) => kind === "ParmVarDecl")
      .flatMap((parameter, index) =>
        call.children.slice(index + 1, index + 2).map((value) => `${renamed(parameter)} = ${syntax.textOf(value)};`),
      );
    const [result] = ending?.children ?? [];
    const value = result ? asOperand(syntax, result, renamed(result)) : call.isStatement ? "" : "0";
    const use = spliceText(syntax.source, [put(call, call.isStatement && value ? `${value};` : value)], statement);
    const text = [...bindings, ...body.children.filter((each) => each !== ending).map(renamed), use].join(" ");
    return [move(put(callee), put(statement, statement.parent?.kind === "CompoundStmt" ? text : `{ ${text} }`))];
  });
}
