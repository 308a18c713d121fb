/** A kernel's machine code, loaded into this process. */
import { loadObject } from "../../llvm/jit.js";
import type { KernelArtifact, KernelRequest } from "../../opencl/artifact.js";

const collector = new FinalizationRegistry((unload: () => void) => unload());

export class Code {
  /** Of the entry point. */
  readonly address: number;
  readonly #unload: () => void;
  #holders = 1;

  /** The creator holds the code. It is unloaded when its last holder lets go, or else when it is collected. */
  constructor(
    readonly request: KernelRequest,
    readonly artifact: KernelArtifact,
  ) {
    const { address, unload } = loadObject(artifact.object, artifact.entry);
    this.address = address;
    this.#unload = unload;
    collector.register(this, unload, this);
  }

  hold(): void {
    this.#holders++;
  }

  release(): void {
    if (--this.#holders > 0) return;
    collector.unregister(this);
    this.#unload();
  }
}
