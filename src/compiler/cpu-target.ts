/** The CPU that code is made for: the host's, or one that the user names. */
import { initialiseBackEnd } from "../llvm/back-ends.js";
import { hostCpu, type MachineSettings } from "../llvm/machine.js";
import type { Cpu } from "../passes/kernel-state.js";
import { InputError } from "../support/errors.js";
import { findHost } from "../support/host.js";

/** The levels that can stand in for the host, each with the feature that tells whether the host reaches it. */
const LEVELS = {
  "x86-64-v4": { needs: "avx512vl", vectorBytes: 64, vectorRegisters: 32, hasFma: true },
  "x86-64-v3": { needs: "avx2", vectorBytes: 32, vectorRegisters: 16, hasFma: true },
  "x86-64-v2": { needs: "sse4.2", vectorBytes: 16, vectorRegisters: 16, hasFma: false },
  "x86-64": { needs: "sse2", vectorBytes: 16, vectorRegisters: 16, hasFma: false },
} as const satisfies Record<string, Cpu & { needs: string }>;

/** The best comes first. */
function levelsOfHost(): string[] {
  const features = new Set(hostCpu().features.split(","));
  return Object.entries(LEVELS).flatMap(([level, { needs }]) => (features.has(`+${needs}`) ? level : []));
}

/** Code for any level can be made on any host. */
export function findCpu(name: string | undefined): { cpu: Cpu; settings: Omit<MachineSettings, "level"> } {
  const { triple, backEnd } = findHost();
  initialiseBackEnd(backEnd);
  const wanted = name ?? levelsOfHost()[0];
  const level = Object.entries(LEVELS).find(([level]) => level === wanted);
  if (!level)
    throw new InputError(`cannot make code for the CPU ${name}; choose from ${Object.keys(LEVELS).join(", ")}`);
  return { cpu: level[1], settings: name ? { triple, cpu: name, features: "" } : { triple, ...hostCpu() } };
}

/** Refuses code that could have instructions which the host lacks. */
export function checkHostRuns(name: string | undefined): void {
  if (name === undefined) return;
  const levels = levelsOfHost();
  if (!levels.includes(name))
    throw new InputError(`cannot run code for the CPU ${name}; this machine runs ${levels.join(", ")}`);
}
