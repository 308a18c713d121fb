/** The primitives of builtins/sub-group.cl that look across a bundle of work-items. */
import * as ir from "../llvm/index.js";

const PRIMITIVE =
  /^__glasscl_lanes_(barrier|ballot|read|reduce|scan_inclusive|scan_exclusive)(?:_([a-z]+))?(?:_(\w+))?$/;

export interface CrossLane {
  kind: "barrier" | "ballot" | "read" | "reduce" | "scan_inclusive" | "scan_exclusive";
  /** Of a reduction or a scan: `add`, `min` and so on. */
  operation: string;
  isUnsigned: boolean;
  /** The lanes in a bundle, which is the last argument. */
  width: number;
  /** The other arguments. */
  inputs: ir.Value[];
}

export function crossLane(value: ir.Value): CrossLane | undefined {
  const [, kind, operation = "", type = ""] = PRIMITIVE.exec(ir.calleeName(value) ?? "") ?? [];
  if (!kind) return undefined;
  const inputs = ir.callArguments(value);
  const width = inputs.pop();
  return {
    kind: kind as CrossLane["kind"],
    operation,
    isUnsigned: type.startsWith("u"),
    width: Number(width && ir.intValue(width)),
    inputs,
  };
}

/** Whether all of a row of `items` neighbours get one result. `isShared` says so of an argument. */
export function isSharedResult(
  { kind, width, inputs }: CrossLane,
  items: number,
  isShared: (input: ir.Value) => boolean,
) {
  const [, lane, cluster] = inputs;
  if (items > width) return false;
  if (kind === "reduce") return cluster !== undefined && ir.intValue(cluster) === BigInt(width);
  return kind === "ballot" || (kind === "read" && lane !== undefined && isShared(lane));
}
