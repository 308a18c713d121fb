/**
 * Plans the control flow of one scope, after Moll and Hack's partial linearisation. Uniform branches stay. Both sides of
 * a divergent branch run, one after the other, in the scope's order; so some nodes are "waiting" while others run, and
 * every jump goes to the earliest of its own target and those that wait. This keeps dominance, and so SSA form.
 */
import type { Node, Scope } from "../../analysis/scopes.js";
import type { Shapes } from "../../analysis/shapes.js";
import { present } from "../../support/errors.js";

export interface Step {
  /** Where control goes: for each successor of a uniform branch, or once for a divergent one. */
  jumps: Node[];
  /** Where control goes if the mask is empty, when that can happen. */
  skip: Node | undefined;
  /** The node whose mask this one has. If it is the node itself, its mask is made from its incoming edges. */
  maskOf: Node;
}

/** `runsEmpty` tells whether a block is so cheap, and so harmless under an empty mask, that testing would not pay. */
export function linearise(scope: Scope, shapes: Shapes, runsEmpty: (node: Node) => boolean): Map<Node, Step> {
  const steps = new Map<Node, Step>();
  const waiting = new Map<Node, Set<Node>>(scope.order.map((node) => [node, new Set()]));
  /** Nodes that control may reach with no item for them. */
  const uncertain = new Set<Node>();
  const divergentLoop = shapes.isDivergentLoop(scope);
  const isDivergent = (node: Node) =>
    typeof node === "number" && !scope.inner.has(node) && shapes.isDivergentBranch(node);
  const maskOf = (node: Node) => present(steps.get(node)).maskOf;

  const jump = (choices: readonly Node[]): Node => {
    const target = choices.reduce((best, node) => (scope.position(node) < scope.position(best) ? node : best));
    for (const node of choices) if (node !== target) present(waiting.get(target)).add(node);
    for (const node of present(waiting.get(target))) uncertain.add(node);
    return target;
  };

  for (const node of scope.order) {
    if (typeof node === "string") continue;
    const others = [...present(waiting.get(node))];
    // Items that leave a divergent loop just drop out, and the loop ends when none is left to repeat it.
    const targets = scope.successors(node).map((to) => (divergentLoop && to === "leave" ? "repeat" : to));
    const [dominator, predecessors] = [scope.dominator(node), scope.predecessors(node)];
    const reunites = dominator !== undefined && scope.postDominator(dominator) === node;
    const [common, ...different] = new Set(predecessors.map(maskOf));
    const together =
      common !== undefined && different.length === 0 && !uncertain.has(node) && !predecessors.some(isDivergent);
    const mayBeEmpty = uncertain.has(node) && !reunites && others.length > 0;
    const tested = mayBeEmpty && !runsEmpty(node);
    if (isDivergent(node) || (mayBeEmpty && !tested)) for (const to of targets) uncertain.add(to);
    steps.set(node, {
      jumps: isDivergent(node) ? [jump([...targets, ...others])] : targets.map((to) => jump([to, ...others])),
      skip: tested ? jump(others) : undefined,
      maskOf: reunites ? maskOf(dominator) : together ? common : node,
    });
  }
  return steps;
}
