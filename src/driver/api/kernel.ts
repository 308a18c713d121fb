/** Kernels and their arguments. */
import type { KernelSignature, Parameter } from "../../opencl/signature.js";
import type { DeviceKernel } from "../../runtime/device-kernel.js";
import { GeometryResolver } from "../../runtime/geometry.js";
import { ArgumentBlock, type Slot } from "../../runtime/launch.js";
import type { Program } from "../../runtime/program.js";
import { present } from "../../support/errors.js";
import type { DeviceDescription } from "../device-description.js";
import {
  counted,
  creator,
  type Entries,
  hinted,
  object,
  type ParameterType,
  procedure,
  text,
  uint,
  word,
} from "../entry.js";
import { ClObject, findObject } from "../objects.js";
import { first, handles, query, words } from "../query.js";
import { demand, refuse } from "../status.js";
import type { Context } from "./context.js";
import { preferredGroupMultiple } from "./device.js";
import { writeArgument } from "./kernel-arguments.js";
import type { Memory } from "./memory.js";
import { ClPipe } from "./pipe.js";
import { Device } from "./platform.js";
import { type ClProgram, program } from "./program.js";
import { findSharedVirtual } from "./shared-virtual.js";

const SPACE_CODES = { global: 0x119b, local: 0x119c, constant: 0x119d, private: 0x119e };
const ACCESS_CODES = { read_only: 0x11a0, write_only: 0x11a1, read_write: 0x11a2, none: 0x11a3 };
const QUALIFIER_BITS = { const: 1, restrict: 2, volatile: 4, pipe: 8 };
const EXEC_INFO = { svmPointers: 0x11b6, fineGrainSystem: 0x11b7 };

/** A kernel as one device runs it. */
export interface Placed {
  program: Program;
  kernel: DeviceKernel;
  geometries: GeometryResolver;
  description: DeviceDescription;
}

export class ClKernel extends ClObject {
  static readonly invalid = "INVALID_KERNEL";
  readonly context: Context;
  readonly signature: KernelSignature;
  readonly #placed = new Map<Device, Placed>();
  /** For each parameter: undefined until it is set, then its memory object or null. */
  bound: (Memory | null | undefined)[];
  #block: ArgumentBlock;
  /** How many waiting launches have the block and `bound` too, so that those must be copied before they change. */
  #sharers = 0;
  /** For each `local` parameter, the most bytes that it has been given. */
  #largestLocal: number[];
  #uses: (ClKernel | Memory)[] | undefined;

  constructor(
    readonly program: ClProgram,
    name: string,
  ) {
    super();
    const { executable } = program;
    demand(
      executable.kernels.some((kernel) => kernel.name === name),
      "INVALID_KERNEL_NAME",
    );
    this.context = program.context;
    this.signature = executable.deviceKernel(name).signature;
    this.bound = this.signature.parameters.map(() => undefined);
    this.#largestLocal = this.bound.map(() => 0);
    this.#block = new ArgumentBlock(this.signature);
    this.life.dependOn(program.life);
    program.kernelCount++;
  }

  /** The device may be left out where the context has only one. */
  on(given: Device | undefined): Placed {
    const { devices } = this.context;
    const device = given ?? (devices.length === 1 ? devices[0] : undefined);
    demand(device && devices.includes(device), "INVALID_DEVICE");
    let placed = this.#placed.get(device);
    if (!placed) {
      const { description } = device;
      const program = this.program.executable.on(description.kind);
      const kernel = program.deviceKernel(this.signature.name);
      const rules = { ...program.groupRules, mostItems: description.mostGroupItems };
      placed = { program, kernel, description, geometries: new GeometryResolver(kernel.signature, rules) };
      this.#placed.set(device, placed);
    }
    return placed;
  }

  /** What a launch now would need to be kept alive. */
  get uses(): (ClKernel | Memory)[] {
    if (!this.#uses) {
      this.#uses = [this];
      for (const memory of this.bound) if (memory) this.#uses.push(memory);
    }
    return this.#uses;
  }

  localBytesOn({ kernel }: Placed): number {
    return this.#block.localBytes - this.signature.localBytes + kernel.signature.localBytes;
  }

  /** The most that `localBytesOn` can come to while the kernel's permits stand. */
  mostLocalBytesOn({ kernel }: Placed): number {
    return this.#largestLocal.reduce((total, bytes) => total + bytes, kernel.signature.localBytes);
  }

  /** The arguments as they are now, which later changes leave alone. */
  snapshot(): ArgumentBlock {
    this.#sharers++;
    return this.#block;
  }

  returnSnapshot(block: ArgumentBlock): void {
    if (block === this.#block) this.#sharers--;
  }

  /**
   * `write` must refuse before it changes anything. It gives the argument's memory object, if there is one. The result
   * says whether any value of that kin would be taken as well, and would leave the kernel's permits standing.
   */
  set(index: number, write: (block: ArgumentBlock, slot: Slot) => Memory | undefined): boolean {
    demand(index < this.bound.length, "INVALID_ARG_INDEX");
    if (this.#sharers > 0) [this.#block, this.bound, this.#sharers] = [this.#block.clone(), [...this.bound], 0];
    const slot = present(this.#block.slots[index]);
    const memory = write(this.#block, slot);
    if (memory !== (this.bound[index] ?? undefined)) this.#uses = undefined;
    this.bound[index] = memory ?? null;
    const grows = slot.parameter.kind === "local" && slot.extent.bytes > present(this.#largestLocal[index]);
    if (grows) this.#largestLocal[index] = slot.extent.bytes;
    if (grows || (memory && memory.context !== this.context)) {
      this.withdrawPermits();
      return false;
    }
    return !(memory instanceof ClPipe);
  }

  clone(): ClKernel {
    const copy = new ClKernel(this.program, this.signature.name);
    copy.bound = [...this.bound];
    copy.#largestLocal = [...this.#largestLocal];
    copy.#block = this.#block.clone();
    return copy;
  }

  override destroy(): void {
    this.program.kernelCount--;
  }
}

function spaceOf(parameter: Parameter): keyof typeof SPACE_CODES {
  return parameter.kind === "buffer" ? parameter.space : parameter.kind === "local" ? "local" : "private";
}

function accessOf(parameter: Parameter): keyof typeof ACCESS_CODES {
  if (parameter.kind !== "buffer") return "none";
  return parameter.pipe ? `${parameter.pipe}_only` : (parameter.image?.access ?? "none");
}

function qualifierBits(parameter: Parameter): number {
  const pipe = parameter.kind === "buffer" && parameter.pipe ? QUALIFIER_BITS.pipe : 0;
  return parameter.qualifiers.reduce((bits, qualifier) => bits | QUALIFIER_BITS[qualifier], pipe);
}

export const kernel = object(ClKernel);

export const deviceOrNull: ParameterType<Device | undefined> = {
  decode: (call, position) => (call.word(position) ? findObject(call.word(position), Device) : undefined),
};

export const KERNEL_ENTRIES: Entries = {
  clCreateKernel: creator([program, text], ([owner, name]) => new ClKernel(owner, name ?? refuse("INVALID_VALUE"))),
  clCreateKernelsInProgram: procedure([program, uint, word, word], ([owner, room, address, countAddress], call) => {
    const { kernels } = owner.executable;
    demand(address === 0 || room >= kernels.length, "INVALID_VALUE");
    if (address) call.write(address, handles(...kernels.map(({ name }) => new ClKernel(owner, name))));
    call.writeInteger(countAddress, kernels.length, 4);
  }),
  clCloneKernel: creator([kernel], ([original]) => original.clone()),
  ...counted("Kernel", ClKernel),

  // Written out, since no call is made more often.
  clSetKernelArg: {
    parameters: [kernel, uint, word, hinted("value", -1, 1)],
    returns: "status",
    serve(call) {
      const [target, index] = [kernel.decode(call, 0), call.halfWord(1)];
      if (target.set(index, (block, slot) => writeArgument(call, block, slot, call.word(2), call.word(3))))
        call.permit();
      return 0;
    },
  },
  clSetKernelArgSVMPointer: procedure([kernel, uint, word], ([target, index, address]) =>
    target.set(index, (block, slot) => {
      const memory = findSharedVirtual(address);
      demand(slot.parameter.kind === "buffer" && (memory || address === 0), "INVALID_ARG_VALUE");
      block.setBuffer(slot, memory?.address ?? 0, memory?.bytes ?? 0, address);
      return memory;
    }),
  ),
  // A kernel can reach all shared virtual memory, so it need not be told which.
  clSetKernelExecInfo: procedure([kernel, uint, word, word], ([, name, size, address], call) => {
    const isSystem = name === EXEC_INFO.fineGrainSystem;
    demand(address && (isSystem ? size === 4 : name === EXEC_INFO.svmPointers && size % 8 === 0), "INVALID_VALUE");
    demand(!isSystem || call.read(address, 4).readUInt32LE() === 0, "INVALID_OPERATION");
  }),

  clGetKernelInfo: query([kernel], first, {
    FUNCTION_NAME: [0x1190, ({ signature }) => signature.name],
    NUM_ARGS: [0x1191, ({ signature }) => signature.parameters.length],
    REFERENCE_COUNT: [0x1192, ({ references }) => references],
    CONTEXT: [0x1193, (target) => handles(target.context)],
    PROGRAM: [0x1194, (target) => handles(target.program)],
    ATTRIBUTES: [0x1195, ({ signature }) => signature.attributes?.join(" ") ?? ""],
  }),
  clGetKernelArgInfo: query(
    [kernel, uint],
    ([{ signature, program: owner }, index]) => {
      const parameter = signature.parameters[index] ?? refuse("INVALID_ARG_INDEX");
      demand(owner.executable.request.options.includes("-cl-kernel-arg-info"), "KERNEL_ARG_INFO_NOT_AVAILABLE");
      return parameter;
    },
    {
      ADDRESS_QUALIFIER: [0x1196, (parameter) => SPACE_CODES[spaceOf(parameter)]],
      ACCESS_QUALIFIER: [0x1197, (parameter) => ACCESS_CODES[accessOf(parameter)]],
      TYPE_NAME: [0x1198, ({ typeName }) => typeName],
      TYPE_QUALIFIER: [0x1199, (parameter) => words(qualifierBits(parameter))],
      NAME: [0x119a, ({ name }) => name],
    },
  ),
  clGetKernelWorkGroupInfo: query(
    [kernel, deviceOrNull],
    ([target, device]) => ({ target, placed: target.on(device) }),
    {
      WORK_GROUP_SIZE: [0x11b0, ({ placed }) => words(placed.description.mostGroupItems)],
      COMPILE_WORK_GROUP_SIZE: [0x11b1, ({ target }) => words(...(target.signature.requiredLocalSize ?? [0, 0, 0]))],
      LOCAL_MEM_SIZE: [0x11b2, ({ target, placed }) => words(target.localBytesOn(placed))],
      PREFERRED_WORK_GROUP_SIZE_MULTIPLE: [0x11b3, ({ placed }) => words(preferredGroupMultiple(placed.description))],
      // It is not known until there is code, and that depends on the launch.
      PRIVATE_MEM_SIZE: [0x11b4, words(0)],
    },
  ),
};
