/** `--target`: any back end of the installed LLVM, by the name of one of its targets or by a triple. */
import * as ir from "../../llvm/index.js";
import { InputError } from "../../support/errors.js";
import { findHost } from "../../support/host.js";

/** The targets whose names alone make no triple, or none that their back end can use. */
const TRIPLES: Record<string, string> = {
  "x86-64": "x86_64",
  x86: "i686",
  nvptx: "nvptx-nvidia-cuda",
  nvptx64: "nvptx64-nvidia-cuda",
  amdgcn: "amdgcn-amd-amdhsa",
};

export function listTargets(): { name: string; backEnd: string; description: string }[] {
  const owners = new Map<string, string>();
  for (const backEnd of ir.backEnds()) {
    ir.initialiseBackEnd(backEnd);
    for (const { name } of ir.targets()) if (!owners.has(name)) owners.set(name, backEnd);
  }
  const all = ir.targets().map(({ name, description }) => ({ name, backEnd: owners.get(name) ?? "", description }));
  return all.sort((a, b) => a.name.localeCompare(b.name, "en"));
}

export function openMachine(target: string, cpu = ""): ir.TargetMachine {
  const triple = ir.normaliseTriple(Object.hasOwn(TRIPLES, target) ? `${TRIPLES[target]}` : target);
  ir.initialiseBackEnd(findHost().backEnd);
  if (!ir.servesTriple(triple)) for (const backEnd of ir.backEnds()) ir.initialiseBackEnd(backEnd);
  if (!ir.servesTriple(triple))
    throw new InputError(`this LLVM has no target "${target}"; --list-targets shows its own`);
  return new ir.TargetMachine({ triple, cpu, features: "", level: 2 });
}
