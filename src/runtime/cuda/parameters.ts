/** A launch's parameters as opencl/ptx.ts lays them out, and the grids of blocks that carry it out. */
import type { KernelArtifact } from "../../opencl/artifact.js";
import { GPU_LIMITS, PTX_LAUNCH_FIELDS, PTX_LAUNCH_WORDS, type PtxLaunch } from "../../opencl/ptx.js";
import { type KernelSignature, SERVICES, type Size3 } from "../../opencl/signature.js";
import { roundUp } from "../../support/sizes.js";
import { hasEvenGroups } from "../facts.js";
import type { Geometry } from "../geometry.js";
import type { Launch } from "../launch.js";
import { addressOf } from "../memory.js";
import { writeUint64 } from "../values.js";
import { DEFAULT_STREAM, openGpu } from "./driver.js";

interface Plan {
  geometry: Geometry;
  threads: Size3;
  blocks: Size3;
}

/** One for each loaded kernel. The driver has copied the values by the time that a launch's call returns. */
export class ParameterBlock {
  /** The argument block, and then the launch. */
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  readonly #launchAt: number;
  /** The address of each parameter. */
  readonly #pointers: BigUint64Array;
  /** That of the last launch, whose sizes `#bytes` still has. */
  #plan: Plan | undefined;

  constructor(
    { parameters, services = {}, argumentBytes }: KernelSignature,
    readonly artifact: KernelArtifact,
  ) {
    this.#launchAt = roundUp(argumentBytes, 8);
    this.#bytes = new Uint8Array(new ArrayBuffer(this.#launchAt + 8 * PTX_LAUNCH_WORDS));
    this.#view = new DataView(this.#bytes.buffer);
    const offsets = [
      ...parameters.map(({ offset }) => offset),
      ...SERVICES.flatMap((name) => services[name] ?? []),
      this.#launchAt,
    ];
    this.#pointers = BigUint64Array.from(offsets, (offset) => BigInt(addressOf(this.#bytes) + offset));
  }

  /** `words` replace the host's addresses in the argument block, by their offsets. */
  launch(func: number, launch: Launch, words: Map<number, number>, localBytes: number, recorder: number): void {
    this.#bytes.set(launch.arguments.bytes);
    for (const [at, word] of words) writeUint64(this.#view, at, word);
    writeUint64(this.#view, this.#launchAt + 8 * PTX_LAUNCH_FIELDS.recorder, recorder);
    if (this.#plan?.geometry !== launch.geometry) this.#plan = this.#makePlan(launch);
    const { threads, blocks } = this.#plan;

    const [mostX, mostY, mostZ] = GPU_LIMITS.grid;
    const firstAt = this.#launchAt + 8 * PTX_LAUNCH_FIELDS.firstGroup;
    for (let z = 0; z < blocks[2]; z += mostZ) {
      for (let y = 0; y < blocks[1]; y += mostY) {
        for (let x = 0; x < blocks[0]; x += mostX) {
          for (const [axis, first] of [x, y, z].entries()) writeUint64(this.#view, firstAt + 8 * axis, first);
          const grid = [Math.min(blocks[0] - x, mostX), Math.min(blocks[1] - y, mostY), Math.min(blocks[2] - z, mostZ)];
          openGpu().call("cuLaunchKernel", func, ...grid, ...threads, localBytes, DEFAULT_STREAM, this.#pointers, null);
        }
      }
    }
  }

  #makePlan(launch: Launch): Plan {
    const { geometry } = launch;
    const { global, local, offset, dimensions } = geometry;
    const divide = (sizes: Size3, by: Size3) => sizes.map((size, axis) => Math.ceil(size / (by[axis] ?? 1))) as Size3;
    const groups = divide(global, local);
    this.#write({
      global,
      local,
      offset,
      groups,
      evenGroups: [Number(hasEvenGroups(launch))],
      dimensions: [dimensions],
    });
    const { unit, block } = this.artifact;
    const copies: Size3 = [block.vectors, block.rows, 1];
    return unit === "group"
      ? { geometry, threads: local, blocks: divide(groups, copies) }
      : { geometry, threads: divide(unit, copies), blocks: divide(global, unit) };
  }

  #write(fields: Partial<PtxLaunch>): void {
    for (const [name, words] of Object.entries(fields)) {
      const at = this.#launchAt + 8 * PTX_LAUNCH_FIELDS[name as keyof PtxLaunch];
      for (const [index, word] of words.entries()) writeUint64(this.#view, at + 8 * index, word);
    }
  }
}
