/** The CPU that code is made for: the host's, or one that the user names. */
import * as ir from "../llvm/index.js";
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

export function findCpu(name: string | undefined): { cpu: Cpu; settings: Omit<ir.MachineSettings, "level"> } {
  const { triple, backEnd } = findHost();
  ir.initialiseBackEnd(backEnd);
  const host = ir.hostCpu();
  const features = new Set(host.features.split(","));
  const reached = Object.entries(LEVELS).filter(([, { needs }]) => features.has(`+${needs}`));
  const level = reached.find(([level]) => level === (name ?? level));
  if (!level)
    throw new InputError(
      `cannot make code for the CPU ${name}; this machine runs ${reached.map(([level]) => level).join(", ")}`,
    );
  return { cpu: level[1], settings: name ? { triple, cpu: name, features: "" } : { triple, ...host } };
}
