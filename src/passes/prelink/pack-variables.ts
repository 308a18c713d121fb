/**
 * Moves program-scope variables into one block, which the runtime owns. They must outlive the code of any one kernel,
 * and be shared by all of a program's kernels at every tier.
 *
 *   @count = addrspace(1) global i32 3   =>   getelementptr(@__glasscl_service_variables, 0), and the bytes 03
 *
 * A constant that holds the address of a variable, or whose address a variable holds, moves too.
 */
import { instructionsUsing } from "../../analysis/call-graph.js";
import { type ConstantImage, constantImage } from "../../analysis/constant-bytes.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { serviceSymbol } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { roundUp } from "../../support/sizes.js";
import { refuse } from "./refuse.js";
import type { ProgramState } from "./state.js";

/** The globals whose initial values hold a constant's address. */
function holdersOf(constant: ir.Value): ir.Global[] {
  return ir
    .users(constant)
    .flatMap((user) => (ir.isGlobal(user) ? [user] : ir.isConstant(user) ? holdersOf(user) : []));
}

function findMoving({ module, builder }: ProgramState): Map<ir.Global, ConstantImage> {
  const isVariable = (global: ir.Global) =>
    ir.addressSpace(ir.typeOf(global)) === ADDRESS_SPACES.global && !ir.isDeclaration(global) && !ir.isReadOnly(global);
  const found = new Set(module.globals().filter(isVariable));
  const images = new Map<ir.Global, ConstantImage>();
  for (const global of found) {
    const contents = ir.initializer(global);
    const image =
      (contents && constantImage(builder, contents)) ??
      refuse(instructionsUsing(global)[0], `the initial value of '${ir.nameOf(global)}' is not supported`);
    images.set(global, image);
    for (const other of [...holdersOf(global), ...image.addresses.map(({ target }) => target.global)]) found.add(other);
  }
  return images;
}

export function packVariables(state: ProgramState): void {
  const { module, builder, tables } = state;
  const images = findMoving(state);
  if (images.size === 0) return;

  let [size, strictest] = [0, 1];
  const offsets = new Map<ir.Global, number>();
  for (const global of images.keys()) {
    const alignment = ir.alignment(global) || module.alignmentOf(ir.valueType(global));
    strictest = Math.max(strictest, alignment);
    offsets.set(global, roundUp(size, alignment));
    size = present(offsets.get(global)) + module.sizeOf(ir.valueType(global));
  }
  const offsetOf = (global: ir.Global) => present(offsets.get(global));
  tables.variables = {
    // Their memory ends where a page does, so this aligns its start.
    size: roundUp(size, strictest),
    places: [...offsets].map(([global, at]) => ({
      name: ir.nameOf(global),
      at,
      bytes: module.sizeOf(ir.valueType(global)),
      elementBytes: module.sizeOf(ir.arrayShape(ir.valueType(global)).element),
    })),
    contents: [...images].map(([global, { bytes }]) => ({ at: offsetOf(global), bytes })),
    addresses: [...images].flatMap(([global, { addresses }]) =>
      addresses.map(({ at, target }) => ({ at: offsetOf(global) + at, of: offsetOf(target.global) + target.offset })),
    ),
  };

  const block = module.addGlobal(
    serviceSymbol("variables"),
    ir.arrayType(module.context.i8, size),
    ADDRESS_SPACES.global,
  );
  for (const [global, offset] of offsets) {
    const [place, type] = [builder.offset(block, BigInt(offset)), ir.typeOf(global)];
    // A target may merge the constant address space into the global one, and no cast leads from a space to itself.
    const address = builder.cast("ptrtoint", place, module.context.i64);
    ir.replaceUses(global, type === ir.typeOf(place) ? place : builder.cast("inttoptr", address, type));
  }
  for (const global of offsets.keys()) ir.eraseGlobal(global);
}
