/** A kernel's machine code, loaded into this process. */
import { loadObject } from "../../llvm/jit.js";
import type { KernelArtifact, KernelRequest } from "../../opencl/artifact.js";
import { announceCode, type ObserverOptions } from "./observers.js";

const collector = new FinalizationRegistry((unload: () => void) => unload());

export class Code {
  /** Of the entry point. */
  readonly address: number;
  /** The bytes that the JIT's linker was given. */
  readonly object: Uint8Array;
  readonly #unload: () => void;
  #holders = 1;

  /** The creator holds the code. It is unloaded when its last holder lets go, or else when it is collected. */
  constructor(
    readonly request: KernelRequest,
    readonly artifact: KernelArtifact,
    options: ObserverOptions,
  ) {
    const { address, linked, unload } = loadObject(artifact.object, artifact.entry, { debug: request.debug });
    this.address = address;
    this.object = linked;
    // perf's map cannot say that an address has passed to other code.
    this.#unload = options.perfMap ? () => {} : unload;
    collector.register(this, this.#unload, this);
    announceCode(this, options);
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
