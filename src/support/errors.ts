/** Every error that glasscl raises on purpose. The class says whose fault it is, and so the exit status. */
export abstract class GlassclError extends Error {
  abstract readonly exitStatus: 1 | 2 | 70;

  override get name(): string {
    return this.constructor.name;
  }
}

/** The kernel is at fault: it touched bad memory, was stopped, or gave a result other than the expected one. */
export class KernelError extends GlassclError {
  readonly exitStatus = 1;
}

/** The user's input is at fault: usage, a file, an argument, a launch size, or a missing toolchain. */
export class InputError extends GlassclError {
  readonly exitStatus = 2;
}

/** The source does not compile. The message is the compiler's diagnostics. */
export class CompileError extends InputError {}

/** A plug-in threw an exception, or made invalid IR. */
export class PluginError extends InputError {}

/** A bug in glasscl: a broken invariant, or a crash in clang or LLVM. */
export class InternalError extends GlassclError {
  readonly exitStatus = 70;
}

/** States an invariant. */
export function assert(condition: unknown, invariant: string): asserts condition {
  if (!condition) throw new InternalError(`broken invariant: ${invariant}`);
}

/** Unwraps a value that an invariant says is present. */
export function present<T>(value: T | undefined, what = "a value"): T {
  if (value === undefined) throw new InternalError(`broken invariant: ${what} is missing`);
  return value;
}

/** Says where bad input stands: an `InputError` from `action` gets `place` before its message. */
export function within<T>(place: string | (() => string), action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof InputError && !(error instanceof CompileError)) {
      error.message = `${typeof place === "string" ? place : place()}: ${error.message}`;
    }
    throw error;
  }
}
