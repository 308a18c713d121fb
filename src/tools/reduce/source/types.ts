/** Edits that make a type plainer, after which a cast, a call or a `return` may no longer be needed. */
import { type Edit, remove, replace } from "./edits.js";
import { bodyOf, contains, type Node, type Syntax } from "./syntax.js";

const VECTOR_TYPE = /^(u?(?:char|short|int|long)|half|float|double)\d+$/;

const together = (...edits: Edit[]): Edit => ({ splices: edits.flatMap(({ splices }) => splices) });

/** The word just before a declaration's name, which in a plain declaration is its type. */
const typeWordOf = (syntax: Syntax, { nameStart }: Node) => syntax.tokens.findLast(({ end }) => end <= nameStart);

/** A kernel's parameters keep their types, which the launch's arguments have. */
const kernelParameters = (syntax: Syntax) => syntax.ofKind("ParmVarDecl").filter(({ parent }) => parent?.isKernel);

/** Each vector type gives way to its element's, everywhere at once. */
export function vectorTypes(syntax: Syntax): Edit[] {
  const fixed = kernelParameters(syntax);
  const words = syntax.tokens.filter(
    (token) => VECTOR_TYPE.test(token.text) && !fixed.some((parameter) => contains(parameter, token)),
  );
  return [...new Set(words.map(({ text }) => text))].map((type) =>
    together(...words.filter(({ text }) => text === type).map((word) => replace(word, type.replace(/\d+/, "")))),
  );
}

/** `int x; (long)x` becomes `long x; x`. */
export function castVariables(syntax: Syntax): Edit[] {
  const fixed = kernelParameters(syntax);
  const variables = syntax.ofKind("VarDecl", "ParmVarDecl").filter((variable) => !fixed.includes(variable));
  return variables.flatMap((variable) => {
    const word = typeWordOf(syntax, variable);
    const use = syntax.referencesTo(variable).find(({ parent }) => parent?.kind === "CStyleCastExpr");
    if (!word || !use?.parent) return [];
    return [together(replace(word, use.parent.type), remove({ start: use.parent.start, end: use.start }))];
  });
}

/** A function whose result no caller uses returns none. */
export function unusedResults(syntax: Syntax): Edit[] {
  return syntax.ofKind("FunctionDecl").flatMap((callee) => {
    const [word, ending] = [typeWordOf(syntax, callee), bodyOf(callee)?.children.at(-1)];
    const value = ending?.kind === "ReturnStmt" && ending.children[0];
    if (!word || !value || syntax.referencesTo(callee).some(({ parent }) => !parent?.isStatement)) return [];
    return [together(replace(word, "void"), remove({ start: ending.start, end: value.start }))];
  });
}
