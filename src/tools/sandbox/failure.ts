/** What went wrong in a task, in a form that says whether two inputs fail in the same way. */
import { GlassclError, InputError, InternalError, KernelError, PluginError } from "../../support/errors.js";

export interface Failure {
  /** A `refusal` is an orderly complaint about the input, and a `fault` is a kernel's while it runs. */
  kind: "crash" | "hang" | "memory" | "error" | "fault" | "wrong result" | "refusal";
  /** The pass, or whatever else was under way. */
  step: string;
  /** The cause, without the names, numbers and places that change as an input shrinks. */
  gist: string;
  /** For people. */
  detail: string;
  /** Whether it is an exception or invalid IR from a plug-in. */
  isOfPlugin?: boolean;
}

export type Outcome<Result> = { result: Result; failure?: undefined } | { failure: Failure; result?: undefined };

export const hasSameCause = (one: Failure | undefined, other: Failure): boolean =>
  one?.kind === other.kind && one.gist === other.gist;

export const isSameFailure = (one: Failure | undefined, other: Failure): boolean =>
  hasSameCause(one, other) && one?.step === other.step;

/** The line that says what is wrong: an error among warnings, the verifier's first complaint, or else the first. */
export function gistOf(text: string): string {
  const lines = text.replace("invalid IR:\n", "invalid IR: ").split("\n");
  const line = lines.find((each) => /\berror:|Assertion/i.test(each)) ?? lines[0] ?? "";
  return line
    .replace(/\S*\/\S+|\S+:\d+(:\d+)?:|\b(kernel|function) \S+/g, "")
    .replace(/(Cannot select: ).*? = (\S+).*/, "$1$2")
    .replace(/[%@!][\w.]+ = (\w+).*/, "$1")
    .replace(/[%@!][\w.]+|\b0x[\da-f]+|\b\d+(\.\d+)?/g, "_")
    .trim();
}

const rootOf = (error: Error): Error => (error.cause instanceof Error ? rootOf(error.cause) : error);

export function failureOf(thrown: unknown, step: string): Failure {
  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  const detail = error.message;
  if (error instanceof KernelError)
    return { kind: "fault", step, gist: gistOf(detail).replace(/:.*| after .*/, ""), detail };
  if (error instanceof GlassclError && !(error instanceof InternalError || error instanceof PluginError)) {
    return { kind: "refusal", step, gist: gistOf(detail), detail };
  }
  // Many broken invariants have one message, so the place of the throw counts too.
  const { message, stack = "" } = rootOf(error);
  const place = stack.match(/[^/\s]+:\d+(?=:\d+\)?$)/gm)?.find((frame) => !frame.startsWith("errors.js")) ?? "";
  return { kind: "error", step, gist: `${gistOf(message)} ${place}`, detail, isOfPlugin: error instanceof PluginError };
}

const VERBS: Record<Failure["kind"], string> = {
  crash: "crashes",
  hang: "hangs",
  memory: "runs out of memory",
  error: "fails",
  fault: "faults",
  "wrong result": "gives a wrong result",
  refusal: "refuses the input",
};

const SHOWN_LINES = 8;

export function describeFailure({ kind, step, detail }: Failure): string {
  const lines = detail.trim().split("\n").slice(0, SHOWN_LINES);
  return `${step} ${VERBS[kind]}: ${lines.join("\n  ")}`;
}

/** For a task that was not expected to fail. */
export function errorOf(failure: Failure): GlassclError {
  if (failure.kind === "refusal") return new InputError(failure.detail);
  return new (failure.isOfPlugin ? PluginError : InternalError)(describeFailure(failure));
}
