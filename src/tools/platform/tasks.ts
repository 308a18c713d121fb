/** Builds and runs on another OpenCL platform, in a sandbox whose environment shows the ICD loader only that one. */
import { InputError } from "../../support/errors.js";
import { enterStep } from "../sandbox/step.js";
import { openDevice, openPlatform } from "./opencl-session.js";
import { sortPackets } from "./pipe-mover.js";
import type { Trial } from "./trial.js";

const LOADER = "libOpenCL.so.1";

let device: ReturnType<typeof openDevice> | undefined;

function open(): ReturnType<typeof openDevice> {
  try {
    device ??= openDevice(LOADER);
  } catch (cause) {
    throw new InputError(`cannot open the platform through ${LOADER}: ${(cause as Error).message}`, { cause });
  }
  enterStep("the platform's build");
  return device;
}

export function build({ source, options }: Pick<Trial, "source" | "options">): void {
  open().build(source, options);
}

/** Gives the output buffers by name. */
export function run(trial: Trial): Record<string, Uint8Array> {
  using session = openPlatform(open(), trial);
  enterStep("the platform's launch");
  session.launch();
  const outputs = trial.arguments.flatMap((argument, index) => {
    if (argument.kind !== "buffer" || !argument.isOutput) return [];
    const bytes = new Uint8Array(argument.inputs[0].length);
    session.read(index, bytes);
    return [[argument.name, argument.pipe ? sortPackets(bytes, argument.pipe) : bytes]];
  });
  return Object.fromEntries(outputs);
}
