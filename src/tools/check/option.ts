/** Serves the option `check`: once this module is loaded, a launch with findings fails with a `CheckError`. */
import { checking } from "../../runtime/program.js";
import { KernelError } from "../../support/errors.js";
import { CheckingDevice } from "./checking-device.js";
import { type Finding, Findings } from "./finding.js";
import { describeFindings } from "./report.js";
import { isSuppressed, readSuppressions } from "./suppress.js";

/** A checked launch had findings. The message is their report. */
export class CheckError extends KernelError {
  constructor(readonly findings: Finding[]) {
    super(describeFindings(findings, true));
  }
}

checking.kernelFor = (program, signature, options) => {
  const suppressions = readSuppressions(options.suppressions);
  const launched = (findings: Finding[]) => {
    const found = new Findings();
    for (const finding of findings) if (!isSuppressed(finding, suppressions)) found.add(finding);
    if (found.all.length > 0) throw new CheckError(found.all);
  };
  return new CheckingDevice(program, {}, { launched }).kernel(signature, options);
};
