/** Checks one launch. */
import { Kernel } from "../../runtime/kernel.js";
import { addressOf } from "../../runtime/memory.js";
import { KernelError } from "../../support/errors.js";
import type { OpenLaunch } from "../subject/open.js";
import { CheckingDevice, type CheckSettings } from "./checking-device.js";
import { type Finding, Findings } from "./finding.js";
import type { BufferNote } from "./launch-state.js";
import { isSuppressed, readSuppressions, type Suppression } from "./suppress.js";

export type { CheckSettings };

export interface CheckResult {
  findings: Finding[];
  /** How many more findings were silenced. */
  suppressed: number;
  /** The time of the checked code, without compiling. */
  seconds: number;
  /** Why the launch did not finish, if it did not. The findings are those until then. */
  failure?: string;
}

export function summarise(all: Finding[], suppressions: Suppression[]): Pick<CheckResult, "findings" | "suppressed"> {
  const findings = all.filter((finding) => !isSuppressed(finding, suppressions));
  return { findings, suppressed: all.length - findings.length };
}

/** Runs the launch once, from its first inputs, and leaves its outputs as they come out with bad accesses left out. */
export async function check(
  launch: OpenLaunch,
  settings: CheckSettings = {},
  signal?: AbortSignal,
): Promise<CheckResult> {
  const { program } = launch;
  const suppressions = readSuppressions(program.options.suppressions);
  const notes = new Map<number, BufferNote>();
  for (const { contents, access, isUnset } of launch.buffers.filter((buffer) => buffer.access || buffer.isUnset)) {
    const unset = isUnset ? new Uint8Array(contents.bytes.length).fill(0xff) : undefined;
    notes.set(addressOf(contents.bytes), { access, unset });
  }
  const found = new Findings();
  const device = new CheckingDevice(program, settings, {
    noteOf: ({ extent }) => notes.get(extent.start),
    launched(findings) {
      for (const finding of findings) found.add(finding);
    },
  });
  const checked = device.kernel(launch.kernel.signature, program.options);
  try {
    const { seconds } = await launch.run(signal, new Kernel(checked, program.groupRules));
    return { ...summarise(found.all, suppressions), seconds };
  } catch (error) {
    if (!(error instanceof KernelError)) throw error;
    return { ...summarise(found.all, suppressions), seconds: 0, failure: error.message };
  } finally {
    checked.dispose();
  }
}
