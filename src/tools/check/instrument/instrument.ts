/**
 * The checker's pipeline, which runs in the compiler's process. It turns portable IR into portable IR, so the checked
 * kernel is then compiled as any other is. No optimiser runs before the checks are in.
 */
import { openBuiltinLibrary } from "../../../compiler/frontend/builtin-library.js";
import { runPipeline } from "../../../compiler/pipeline.js";
import * as ir from "../../../llvm/index.js";
import type { Pass } from "../../../passes/pass.js";
import { linkBuiltins } from "../../../passes/prelink/link-builtins.js";
import { defineOperations } from "../../../passes/scalar/define-operations.js";
import { present } from "../../../support/errors.js";
import { roundUp } from "../../../support/sizes.js";
import { followsItems, type InstrumentedKernel, type InstrumentRequest } from "../tables.js";
import { addChecks } from "./add-checks.js";
import { isolateOwnCode, markUnset, openMemoryBuiltins, pinMemory, restoreTables, unpinMemory } from "./prepare.js";
import type { CheckState } from "./state.js";

/** The library's units are made for the front end's target, and the linker would warn of another. */
function linkRuntime(state: CheckState): void {
  const { module } = state;
  const { triple, dataLayout } = module;
  module.setTarget({ triple: "", dataLayout: "" });
  linkBuiltins(state, openBuiltinLibrary());
  module.setTarget({ triple, dataLayout });
}

const CHECK_PASSES: Pass<CheckState>[] = [
  { name: "isolate-own-code", run: isolateOwnCode },
  { name: "drop-other-kernels", llvm: "globaldce" },
  { name: "mark-unset", run: markUnset },
  { name: "define-operations", run: defineOperations },
  { name: "inline-own-code", llvm: "function(mem2reg),always-inline" },
  { name: "open-memory-builtins", run: openMemoryBuiltins },
  { name: "inline-memory-builtins", llvm: "always-inline,globaldce,function(unreachableblockelim,mem2reg)" },
  { name: "pin-memory", run: pinMemory },
  { name: "split-pointer-structs", llvm: "function(sroa<preserve-cfg>)" },
  { name: "unpin-memory", run: unpinMemory },
  { name: "add-checks", run: addChecks },
  { name: "restore-tables", run: restoreTables },
  { name: "link-runtime", run: linkRuntime },
  { name: "drop-markers", llvm: "globaldce" },
];

export function task(request: InstrumentRequest): InstrumentedKernel {
  const { kernel: signature, wanted, verify } = request;
  using context = new ir.Context();
  using module = context.parse(request.bitcode);
  using builder = new ir.Builder(module);
  const kernel = present(module.findFunction(signature.name), `the kernel ${signature.name}`);
  const none = { stack: [], action: "end" as const };
  const state: CheckState = { module, builder, request, kernel, sites: [none], objects: [], releases: false };
  runPipeline(CHECK_PASSES, state, { subject: `the kernel ${signature.name}`, verify });

  const offset = roundUp(signature.argumentBytes, 8);
  const { sites, objects, releases } = state;
  return {
    bitcode: module.toBitcode(),
    kernel: {
      ...signature,
      argumentBytes: offset + 8,
      services: { ...signature.services, tool: offset },
      observesGroups: signature.observesGroups || wanted.quick || followsItems(wanted),
    },
    sites,
    objects,
    releases,
  };
}
