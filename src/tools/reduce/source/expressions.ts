/** Edits that put a constant, or one of its own operands, in an expression's place. */
import { type Edit, keepOnly, remove, replace } from "./edits.js";
import { ancestorsOf, bodyOf, type Node, type Span, type Syntax } from "./syntax.js";

const SUFFIXES: Record<string, string> = { float: ".0f", double: ".0", uint: "u", "unsigned int": "u" };

/** Without a statement's semicolon. */
const spanOf = (node: Node): Span => (node.isStatement ? { start: node.start, end: node.end - 1 } : node);

function constantsFor(node: Node): Edit[] {
  if (!node.isValue || node.isStatement || !node.isNumber) return [];
  const spell = (digit: number) =>
    node.isVector && /^\w+$/.test(node.type) ? `(${node.type})${digit}` : `${digit}${SUFFIXES[node.type] ?? ""}`;
  return [1, 0].map((digit) => replace(node, spell(digit)));
}

const operandsOf = ({ kind, children }: Node): Node[] =>
  (kind === "CallExpr" ? children.slice(1) : children).flatMap((child) =>
    ["ParenExpr", "InitListExpr"].includes(child.kind) ? operandsOf(child) : [child],
  );

const canStandFor = (operand: Node, node: Node) =>
  node.isStatement || operand.type === node.type || (node.isNumber && operand.isNumber && !operand.isVector);

/** The operand that is largest is the likeliest to hold the cause. */
const fittingOperands = (node: Node): Node[] =>
  operandsOf(node)
    .filter((operand) => canStandFor(operand, node) && !operand.kind.endsWith("Literal"))
    .sort((a, b) => b.end - b.start - (a.end - a.start));

/** Calls of the program's own functions, which keep those alive. An argument carries more of the failure than a constant. */
export function calls(syntax: Syntax): Edit[] {
  const references = syntax
    .ofKind("FunctionDecl")
    .filter(bodyOf)
    .flatMap((each) => syntax.referencesTo(each));
  return references.flatMap(({ parent: call }) => {
    if (call?.kind !== "CallExpr" || call.isStatement) return [];
    const operand = fittingOperands(call).find(({ type }) => type === call.type);
    return operand ? [keepOnly(call, operand)] : constantsFor(call).slice(0, 1);
  });
}

export function initialisers(syntax: Syntax): Edit[] {
  return syntax.ofKind("VarDecl").flatMap(({ children: [value] }) => {
    if (value?.kind === "InitListExpr") return [replace(value, "{0}")];
    return value?.children.length ? constantsFor(value).slice(0, 1) : [];
  });
}

export function expressions(syntax: Syntax): Edit[] {
  return syntax.nodes.flatMap((node) => {
    const { kind, children, isValue } = node;
    const [first, second] = children;
    if (kind === "InitListExpr")
      return children.length > 1 && first ? [replace(node, `{${syntax.textOf(first)}}`)] : [];
    // What is in brackets is tried by itself.
    if (kind === "ParenExpr") return first ? [keepOnly(spanOf(node), first)] : [];
    const isFirstElement = kind === "ArraySubscriptExpr" && first && second && first.kind === "DeclRefExpr";
    const dereference = isFirstElement ? [replace(spanOf(node), `*${first.name}`)] : [];
    if (!isValue) return dereference;
    const operands = fittingOperands(node).filter((operand) => !node.isStatement || operand.children.length > 0);
    const plainAssignment =
      kind === "CompoundAssignOperator" && first && second
        ? [replace({ start: first.end, end: second.start }, " = ")]
        : [];
    // A constant takes the whole expression at once. Zero hides most, and so comes after the operands.
    const constants = constantsFor(node);
    return [
      ...constants.slice(0, 1),
      ...operands.map((operand) => keepOnly(spanOf(node), operand)),
      ...constants.slice(1),
      ...dereference,
      ...plainAssignment,
    ];
  });
}

/** Where a constant would be folded away, a variable can stand in. */
export function standIns(syntax: Syntax): Edit[] {
  const variables = syntax.ofKind("ParmVarDecl", "VarDecl").filter((each) => each.isNumber && !each.isVector);
  return syntax.nodes.flatMap((node) => {
    if (!node.isValue || node.isStatement || node.children.length === 0 || !node.isNumber) return [];
    const owner = ancestorsOf(node).at(-1);
    const variable = variables.find((each) => each.end <= node.start && ancestorsOf(each).at(-1) === owner);
    return variable?.name ? [replace(node, variable.name)] : [];
  });
}

/** The parts of a `for` that may be left out. */
export function loopParts(syntax: Syntax): Edit[] {
  return syntax
    .ofKind("ForStmt")
    .flatMap(({ children }) =>
      children
        .filter(({ slot, kind }) => (slot === 0 || slot === 3) && kind !== "DeclStmt")
        .map((part) => remove(part)),
    );
}
