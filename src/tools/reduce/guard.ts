/** Keeps a candidate a real program: it may have no kind of undefined behaviour that the input lacks. */
import { describeFailure } from "../sandbox/failure.js";
import { codeOf } from "./diagnose.js";
import type { Laboratory } from "./laboratory.js";
import type { Opened } from "./open-specimen.js";
import type { Listener, Reducing } from "./settings.js";
import type { Expected, Source, Specimen } from "./specimen.js";

export type Guard = (candidate: Specimen, expected: Expected | undefined) => Promise<boolean>;

export async function openGuard(
  laboratory: Laboratory,
  opened: Opened,
  expectedAtFirst: Expected | undefined,
  settings: Reducing,
  listener: Listener,
): Promise<Guard> {
  const { specimen, needsPlugins } = opened;
  if (!settings.check || "ir" in specimen || !(specimen.launch || settings.platform)) return async () => true;
  const code = { ...codeOf(settings, "scalar"), verify: false };
  const isForPlatform = settings.platform !== undefined;
  const examine = (candidate: Source, expected: Expected | undefined, seconds: number) =>
    laboratory.withFiles(candidate, (path) =>
      candidate.launch
        ? laboratory.checker.call("findUndefined", { path, code, needsPlugins, seconds, expected, isForPlatform })
        : laboratory.checker.call("findWarnings", { path, options: candidate.options }),
    );

  const { result: first, failure } = await examine(
    specimen,
    expectedAtFirst,
    laboratory.launchSeconds(Number.POSITIVE_INFINITY),
  );
  if (failure) {
    listener.note(`candidates are not checked for undefined behaviour, since ${describeFailure(failure)}`);
    return async () => true;
  }
  if (first.kinds.length > 0) {
    listener.note(
      `the input is itself at fault (${[...new Set(first.kinds)].join(", ")}), which may be the cause; see glasscl check`,
    );
  }
  return async (candidate, expected) => {
    const { result } = await examine(candidate as Source, expected, laboratory.launchSeconds(first.seconds));
    return result?.kinds.every((kind) => first.kinds.includes(kind)) ?? false;
  };
}
