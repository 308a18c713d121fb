/**
 * Lays a control-flow graph out in rows, in time that grows only with its size: a kernel may have thousands of blocks.
 * An edge to the next row is drawn straight down. Longer ones go round by the right, and loops by the left.
 */
import { present } from "../../support/errors.js";
import { reversePostOrder } from "../../support/graphs.js";
import type { Graph } from "./page.js";

/** In pixels. The style sheet has the same size for a node. */
const NODE = { width: 148, height: 42 };
const GAP = { x: 14, y: 30 };
const LANE = 7;
const MOST_LANES = 16;

function assignRows(successors: number[][]): number[][] {
  // A root of its own leads to every node, so that those which the entry does not reach are laid out too.
  const [, ...order] = reversePostOrder(-1, (node) => successors[node] ?? [...successors.keys()].reverse());
  const position = new Map(order.map((node, index) => [node, index]));
  const depth = successors.map(() => 0);
  const rows: number[][] = [];
  for (const [index, node] of order.entries()) {
    const row = present(depth[node]);
    rows[row] ??= [];
    rows[row].push(node);
    for (const next of present(successors[node])) {
      if (present(position.get(next)) > index) depth[next] = Math.max(present(depth[next]), row + 1);
    }
  }
  return rows;
}

interface Edge {
  from: number;
  to: number;
  /** The first and the last gap between rows that it passes. */
  top: number;
  bottom: number;
  lane: number;
}

/** Gives edges that pass the same rows lanes of their own, and says how many it took. */
function assignLanes(edges: Edge[]): number {
  const busyUntil: number[] = [];
  for (const edge of edges.toSorted((a, b) => a.bottom - b.bottom || b.top - a.top)) {
    const free = busyUntil.findIndex((last) => last < edge.top);
    edge.lane = free >= 0 ? free : Math.min(busyUntil.length, MOST_LANES - 1);
    busyUntil[edge.lane] = edge.bottom;
  }
  return busyUntil.length;
}

/** `successors` has, for each node, the nodes that it leads to. */
export function layoutGraph(successors: number[][]): Graph {
  const rows = assignRows(successors);
  const rowOf = new Map(rows.flatMap((nodes, row) => nodes.map((node) => [node, row] as const)));
  const [short, long, loops]: [Edge[], Edge[], Edge[]] = [[], [], []];
  for (const [from, targets] of successors.entries()) {
    for (const to of targets) {
      const [below, above] = [present(rowOf.get(from)) + 1, present(rowOf.get(to))];
      const edge = { from, to, top: Math.min(below, above), bottom: Math.max(below, above), lane: 0 };
      (above === below ? short : above > below ? long : loops).push(edge);
    }
  }

  const step = NODE.width + GAP.x;
  const left = GAP.x + LANE * assignLanes(loops);
  const widest = rows.reduce((most, { length }) => Math.max(most, length), 1);
  const right = left + widest * step;
  const nodes = successors.map((): [number, number] => [0, 0]);
  for (const [row, members] of rows.entries()) {
    for (const [index, node] of members.entries()) {
      nodes[node] = [
        left + GAP.x / 2 + ((widest - members.length) / 2 + index) * step,
        GAP.y + row * (NODE.height + GAP.y),
      ];
    }
  }

  /** `side` shifts the ends along their nodes' edges, so that the three kinds of edge do not meet. */
  const route = ({ from, to }: Edge, side: number, laneX?: number): Graph["edges"][number] => {
    const [[fromX, fromY], [toX, y2]] = [present(nodes[from]), present(nodes[to])];
    const [x1, y1, x2] = [fromX + NODE.width * side, fromY + NODE.height, toX + NODE.width * side];
    const [out, back] = [y1 + GAP.y / 4, y2 - GAP.y / 2];
    const path =
      laneX === undefined
        ? `M${x1} ${y1}C${x1} ${back} ${x2} ${back - 4} ${x2} ${y2 - 6}V${y2}`
        : `M${x1} ${y1}V${out}H${laneX}V${back}H${x2}V${y2}`;
    return { from, to, path: `${path}m-3.5 -6l3.5 6l3.5 -6` };
  };
  return {
    width: right + LANE * assignLanes(long) + GAP.x,
    height: GAP.y + rows.length * (NODE.height + GAP.y),
    nodes,
    edges: [
      ...short.map((edge) => route(edge, 0.5)),
      ...long.map((edge) => route(edge, 0.85, right + LANE * edge.lane)),
      ...loops.map((edge) => route(edge, 0.15, left - LANE * edge.lane)),
    ],
  };
}
