/** A launch's parameters as opencl/ptx.ts lays them out, and the grids of blocks that carry it out. */
import { GPU_LIMITS, PTX_LAUNCH_FIELDS, PTX_LAUNCH_WORDS, type PtxLaunch } from "../../opencl/ptx.js";
import { type KernelSignature, SERVICES, type Size3 } from "../../opencl/signature.js";
import { hasEvenGroups } from "../facts.js";
import type { Launch } from "../launch.js";
import { addressOf, roundUp } from "../memory.js";
import { writeUint64 } from "../values.js";
import { DEFAULT_STREAM, openGpu } from "./driver.js";

/** One for each loaded kernel. The driver has copied the values by the time that a launch's call returns. */
export class ParameterBlock {
  /** The argument block, and then the launch. */
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  readonly #launchAt: number;
  /** The address of each parameter. */
  readonly #pointers: BigUint64Array;

  constructor({ parameters, services = {}, argumentBytes }: KernelSignature) {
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
    const { global, local, offset, dimensions } = launch.geometry;
    this.#bytes.set(launch.arguments.bytes);
    for (const [at, word] of words) writeUint64(this.#view, at, word);
    const count = (axis: 0 | 1 | 2) => Math.ceil(global[axis] / local[axis]);
    const groups: Size3 = [count(0), count(1), count(2)];
    const evenGroups = [Number(hasEvenGroups(launch))];
    this.#write({ global, local, offset, groups, evenGroups, dimensions: [dimensions], recorder: [recorder] });

    const [mostX, mostY, mostZ] = GPU_LIMITS.grid;
    for (let z = 0; z < groups[2]; z += mostZ) {
      for (let y = 0; y < groups[1]; y += mostY) {
        for (let x = 0; x < groups[0]; x += mostX) {
          this.#write({ firstGroup: [x, y, z] });
          const grid = [Math.min(groups[0] - x, mostX), Math.min(groups[1] - y, mostY), Math.min(groups[2] - z, mostZ)];
          openGpu().call("cuLaunchKernel", func, ...grid, ...local, localBytes, DEFAULT_STREAM, this.#pointers, null);
        }
      }
    }
  }

  #write(fields: Partial<PtxLaunch>): void {
    for (const [name, words] of Object.entries(fields)) {
      const at = this.#launchAt + 8 * PTX_LAUNCH_FIELDS[name as keyof PtxLaunch];
      for (const [index, word] of words.entries()) writeUint64(this.#view, at + 8 * index, word);
    }
  }
}
