/** Walks of any directed graph. */

/** The nodes that `start` reaches, each before its successors except along back edges. */
export function reversePostOrder<Node>(start: Node, successors: (node: Node) => readonly Node[]): Node[] {
  const finished: Node[] = [];
  const seen = new Set([start]);
  const stack = [{ node: start, rest: [...successors(start)] }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const node = top.rest.pop();
    if (node === undefined) {
      finished.push(top.node);
      stack.pop();
    } else if (!seen.has(node)) {
      seen.add(node);
      stack.push({ node, rest: [...successors(node)] });
    }
  }
  return finished.reverse();
}
