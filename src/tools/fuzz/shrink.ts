/** Shrinks a failing kernel on its tree, so that every step is again a legal kernel. */
import { mentions, type Node, nodesOf, type Part, print } from "./tree.js";

function replacementsOf(node: Node): Part[][] {
  const { valueType, simpler = [] } = node;
  const operands = valueType ? nodesOf(node).filter((below) => below !== node && below.valueType === valueType) : [];
  const length = simpler.length > 0 ? print(node).length : 0;
  return [...simpler, ...operands.map((operand) => [operand])].filter((parts) => print({ parts }).length < length);
}

const boundIn = (node: Node) => nodesOf(node).flatMap(({ binds }) => binds ?? []);
const isStatement = ({ simpler }: Node) => simpler?.[0]?.length === 0;

/**
 * Edits the tree in place while `stillFails` holds, until no edit is left or `deadline` has come. `source` is the
 * text that the tree stands for.
 */
export async function shrink(
  { tree, source }: { tree: Node; source(): string },
  stillFails: () => Promise<boolean>,
  deadline = Number.POSITIVE_INFINITY,
): Promise<void> {
  const tried = new Set<string>();

  const simplify = async (node: Node): Promise<boolean> => {
    const { parts, binds, simpler } = node;
    const [bound, before] = [boundIn(node), source()];
    for (const replacement of replacementsOf(node)) {
      if (performance.now() > deadline) break;
      Object.assign(node, {
        parts: replacement,
        binds: undefined,
        simpler: simpler?.slice(0, isStatement(node) ? 1 : 2),
      });
      const [kept, text] = [boundIn(node), source()];
      const isLegal = bound.every((name) => kept.includes(name) || !mentions(text, name));
      const isNew = text !== before && !tried.has(text);
      tried.add(text);
      if (isLegal && isNew && (await stillFails())) return true;
      Object.assign(node, { parts, binds, simpler });
    }
    return false;
  };

  // From the end, since what comes later uses what came before.
  const sweep = async (node: Node, statements: boolean): Promise<boolean> => {
    let changed = node.simpler !== undefined && isStatement(node) === statements && (await simplify(node));
    for (const part of node.parts.toReversed()) {
      if (typeof part === "object" && (await sweep(part, statements))) changed = true;
    }
    return changed;
  };

  while ((await sweep(tree, true)) || (await sweep(tree, false)));
}
