/** Edits of statements and declarations. One that would take a declaration that is still in use is never tested. */
import { type Edit, keepOnly, remove, replace } from "./edits.js";
import { ancestorsOf, contains, type Node, type Syntax } from "./syntax.js";

const LISTS = ["CompoundStmt", "RecordDecl"];

const drop = (node: Node): Edit =>
  !node.parent || LISTS.includes(node.parent.kind) ? remove(node) : replace(node, ";");

/** One of several variables in a declaration. The layout takes its comma. */
function dropDeclarator(variable: Node, index: number, all: Node[]): Edit {
  return remove({ start: variable.nameStart, end: (index === 0 && all[1]?.nameStart) || variable.end });
}

export function declarations(syntax: Syntax): Edit[] {
  const outermost = syntax.nodes.filter(({ parent }) => !parent);
  // A struct that is defined in a typedef comes just before it.
  const whole = outermost.filter(
    (node, index) => !outermost.slice(index + 1, index + 2).some((next) => contains(next, node)),
  );
  const local = syntax.ofKind("DeclStmt", "FieldDecl").filter(({ isStatement }) => isStatement);
  return [...whole, ...local].map(drop);
}

export function declarators(syntax: Syntax): Edit[] {
  return syntax.ofKind("DeclStmt").flatMap(({ children }) => (children.length > 1 ? children.map(dropDeclarator) : []));
}

/** Empty statements, and the first values of variables. Both are often what an earlier edit left. */
export function leftovers(syntax: Syntax): Edit[] {
  const values = syntax.ofKind("VarDecl").flatMap(({ nameStart, children: [value] }) => {
    const sign = value && syntax.tokens.find(({ start, text }) => start > nameStart && text === "=");
    return sign && sign.start < value.start ? [{ start: sign.start, end: value.end }] : [];
  });
  return [...syntax.ofKind("NullStmt"), ...values].map((span) => remove(span));
}

/** Without it, the function would be undefined. */
const isResult = ({ kind, children, parent }: Node) =>
  kind === "ReturnStmt" && children.length > 0 && parent?.parent?.kind === "FunctionDecl";

/** The outermost come first, since each takes many others with it. */
export const statementsIn =
  (functions: "kernels" | "all") =>
  (syntax: Syntax, level: number): Edit[] | undefined => {
    const all = syntax.nodes
      .filter((node) => node.isStatement && !/Decl$|CompoundStmt/.test(node.kind) && !isResult(node))
      .map((node) => ({
        node,
        around: ancestorsOf(node).filter((each) => each.isStatement && each.kind !== "CompoundStmt"),
      }))
      .filter(({ around }) => around.length > level && (functions === "all" || around.at(-1)?.isKernel));
    if (all.length === 0) return undefined;
    return all.filter(({ around }) => around.length === level + 1).map(({ node }) => drop(node));
  };

/** A block's statements, where they can stand without its braces. */
function contentsOf(body: Node, outer: Node): Node[] {
  const isBare = body.kind === "CompoundStmt" && (outer.parent?.kind === "CompoundStmt" || body.children.length === 1);
  return isBare ? body.children : [body];
}

/** A loop, a branch, a label, a block or a declaration gives way to what it holds. */
export function unwrappings(syntax: Syntax): Edit[] {
  return syntax.nodes
    .filter(({ isStatement, kind }) => isStatement && kind.endsWith("Stmt"))
    .flatMap((node) => {
      if (node.kind === "CompoundStmt") return [keepOnly(node, ...contentsOf(node, node))];
      const [value] = node.children[0]?.children ?? [];
      if (node.kind === "DeclStmt") return value ? [remove({ start: node.start, end: value.start })] : [];
      const bodies = node.children.filter(({ isStatement }) => isStatement);
      const start = node.children.filter(({ kind, isStatement }) => kind === "DeclStmt" && !isStatement);
      const [then, otherwise] = bodies;
      const condition = node.children.find(({ isValue, isStatement }) => isValue && !isStatement);
      return [
        ...bodies.map((body) => keepOnly(node, ...start, ...contentsOf(body, node))),
        ...(condition && node.kind === "IfStmt" ? [replace(node, `${syntax.textOf(condition)};`)] : []),
        ...(then && otherwise ? [remove({ start: then.end, end: node.end })] : []),
      ];
    });
}

/** With its arguments in every call, or in the launch. */
export function parameters(syntax: Syntax): Edit[] {
  const functions = syntax.ofKind("FunctionDecl");
  return syntax.ofKind("ParmVarDecl").flatMap(({ parent: owner, slot, name }) => {
    if (owner?.kind !== "FunctionDecl") return [];
    const declared = functions.filter((each) => each.name === owner.name).map(({ children }) => children[slot]);
    const passed = syntax.referencesTo(owner).map(({ parent: call }) => call?.children[slot + 1]);
    const spans = [...declared, ...passed].filter((node) => node !== undefined);
    return [{ ...remove(...spans), drops: owner.isKernel ? name : undefined }];
  });
}
