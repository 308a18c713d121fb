/**
 * The codes between the reference and a tier. At height `n` the first `n` rungs run as they do in that tier, and the
 * rest of the pipeline as it does for scalar code with no plug-in. So every height gives code that can run, and the
 * first whose result differs names the guilty pass.
 */
import { compileKernel, cpuPasses } from "../../compiler/compile-kernel.js";
import { KERNEL_PASSES } from "../../compiler/kernel-passes.js";
import type { Plugin } from "../../compiler/plugins.js";
import type { KernelArtifact, KernelRequest, Tier } from "../../opencl/artifact.js";
import type { KernelState } from "../../passes/kernel-state.js";
import type { Pass } from "../../passes/pass.js";

/** Rows that leave nothing that could run without their neighbours, and the rung that each is part of. */
const PART_OF = new Map([
  ["inline-interior", "split-interior"],
  ["shield-calls", "split-vectors"],
  ["unshield-calls", "split-vectors"],
  ["choose-blocks", "vectorize"],
]);

/** A row, or a plug-in's hooks. */
type Part = object;

export class Ladder {
  readonly #rungs: { name: string; parts: Part[] }[] = [];
  readonly #rows: Pass<KernelState>[];

  /** With `needsPlugins`, the source does not compile without the plug-ins' part of the front end, so that always runs. */
  constructor(
    private readonly plugins: readonly Plugin[],
    private readonly needsPlugins: boolean,
    /** Rows that go before all others, at every height but the top. */
    private readonly first: Pass[] = [],
  ) {
    this.#rows = cpuPasses(plugins);
    const hooks = plugins.flatMap(({ hooks }) => hooks ?? []);
    const early = (["beforeLink", "afterLink"] as const).flatMap((point) =>
      plugins.flatMap((each) => each[point] ?? []),
    );
    if (!needsPlugins && hooks.length > 0) this.#rungs.push({ name: "a plug-in's hook", parts: hooks });
    for (const row of [...(needsPlugins ? [] : early), ...this.#rows]) {
      const name = PART_OF.get(row.name) ?? row.name;
      const last = this.#rungs.at(-1);
      if (last?.name === name) last.parts.push(row);
      else this.#rungs.push({ name, parts: [row] });
    }
    this.#rungs.push({ name: "generate-code", parts: [] });
  }

  get names(): string[] {
    return this.#rungs.map(({ name }) => name);
  }

  /** The height of the tier's own code. */
  get top(): number {
    return this.#rungs.length;
  }

  #partsBelow(height: number): Set<Part> {
    return new Set(this.#rungs.slice(0, height).flatMap(({ parts }) => parts));
  }

  /** The plug-ins as the front end sees them at a height, and a key that is the same where they are. */
  frontEnd(height: number): { plugins: readonly Plugin[]; key: number } {
    if (this.needsPlugins) return { plugins: this.plugins, key: 0 };
    const on = this.#partsBelow(height);
    const plugins = this.plugins.map(({ hooks, beforeLink, afterLink }) => ({
      hooks: hooks && on.has(hooks) ? hooks : undefined,
      beforeLink: beforeLink?.filter((row) => on.has(row)),
      afterLink: afterLink?.filter((row) => on.has(row)),
    }));
    return { plugins, key: plugins.flatMap((plugin) => Object.values(plugin).flat()).filter(Boolean).length };
  }

  /** Whether the code at a height is told the facts that the tier is told. */
  knowsLaunch(height: number): boolean {
    return this.names.slice(0, height).includes("bind-launch");
  }

  compile(request: KernelRequest, tier: Tier, height: number, beforePass?: (name: string) => void): KernelArtifact {
    if (height === this.top) return compileKernel(request, { plugins: this.plugins, beforePass });
    const on = this.#partsBelow(height);
    const becoming = (now: Tier): Pass<KernelState> => ({
      name: `become-${now}`,
      run: (state) => Object.assign(state, { request: { ...request, tier: now } }),
    });
    const passes = [
      ...this.first,
      becoming(tier),
      ...this.#rows.filter((row) => on.has(row)),
      becoming("scalar"),
      ...KERNEL_PASSES.filter((row) => !on.has(row)),
    ];
    return compileKernel({ ...request, tier: "scalar" }, { passes });
  }
}
