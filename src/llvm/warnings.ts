/** LLVM prints its optimiser's warnings, such as that a loop could not be unrolled, straight to standard error. */
import koffi from "koffi";
import { api } from "./api.js";
import { type Handle, takeMessage } from "./bind.js";
import type { Context } from "./module.js";

const ERROR = 0;

/** An error ends the process, as it would without a handler. */
function onDiagnostic(diagnostic: Handle<"Diagnostic">): void {
  if (api.GetDiagInfoSeverity(diagnostic) !== ERROR) return;
  console.error(`error: ${takeMessage(api.GetDiagInfoDescription(diagnostic), api.DisposeMessage)}`);
  process.exit(1);
}

let handler: number | undefined;

export function dropWarnings(context: Context): void {
  handler ??= Number(koffi.register(onDiagnostic, koffi.pointer(koffi.proto("void", ["uintptr_t", "uintptr_t"]))));
  api.ContextSetDiagnosticHandler(context.handle, handler, 0);
}
