/** Answers what the built-in library asks of the target, and gives it the local memory that OpenCL C cannot declare. */

import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import type { PipeLayout } from "../../opencl/pipe-layout.js";
import { present } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { type Call, lowerCalls } from "./lower-calls.js";
import { refuse } from "./refuse.js";
import type { ProgramState } from "./state.js";

/** The slots start with a vector of this many, and are aligned as that vector is. */
const LANES = 16;

export const slotsName = (bytes: ir.Value): string => `collective.slots${ir.intValue(bytes)}`;

/** All the collectives on values of one size share an array. */
function groupSlots({ values }: Call, { module, hooks }: ProgramState): ir.Value {
  const bytes = Number(ir.intValue(present(values[0])));
  const name = slotsName(present(values[0]));
  const known = module.globals().find((global) => ir.nameOf(global) === name);
  if (known) return known;
  const type = ir.arrayType(module.context.int(8 * bytes), hooks.groupItems + LANES);
  const slots = module.addGlobal(name, type, ADDRESS_SPACES.local);
  ir.setInitializer(slots, ir.poison(type));
  ir.setAlignment(slots, LANES * bytes);
  return slots;
}

const PIPE_PREFIX = "__glasscl_pipe_";

function pipePart({ instruction, name, values }: Call, { builder, hooks }: ProgramState): ir.Value {
  const layout = hooks.pipeLayout ?? refuse(instruction, "this target does not support pipes");
  return builder.offset(present(values[0]), BigInt(layout[name.slice(PIPE_PREFIX.length) as keyof PipeLayout]));
}

export const lowerLibraryHooks = lowerCalls("lower-library-hooks", [
  { name: "__glasscl_group_slots", lower: groupSlots },
  { name: new RegExp(`^${PIPE_PREFIX}`), lower: pipePart },
  { name: "__glasscl_most_group_items", lower: (_, { builder, hooks }) => builder.i32(hooks.groupItems) },
  { name: "__glasscl_most_local_bytes", lower: (_, { builder }) => builder.i64(LIMITS.localBytes) },
]);
