/** A kernel's code, loaded on a device. */
import type { KernelArtifact, KernelRequest } from "../opencl/artifact.js";

const collector = new FinalizationRegistry((unload: () => void) => unload());

export class Code {
  #holders = 1;

  /** The creator holds the code. It is unloaded when its last holder lets go, or else when it is collected. */
  constructor(
    readonly request: KernelRequest,
    readonly artifact: KernelArtifact,
    /** The bytes that the JIT's linker, or the GPU's driver, was given. */
    readonly object: Uint8Array,
    /** Of the entry point. */
    readonly address: number,
    private readonly unload: () => void,
  ) {
    collector.register(this, unload, this);
  }

  hold(): void {
    this.#holders++;
  }

  release(): void {
    if (--this.#holders > 0) return;
    collector.unregister(this);
    this.unload();
  }
}
