/** A launch as plain data, which any OpenCL platform can be given. */
import type { Sampler } from "../../opencl/image.js";
import { writeValue } from "../../runtime/values.js";
import { present } from "../../support/errors.js";
import type { OpenLaunch } from "../subject/open.js";
import { sizeOf } from "../subject/scalars.js";
import type { Trial, TrialArgument } from "./trial.js";

export function trialOf(launch: OpenLaunch, seconds: number): Trial {
  const { subject, program, kernel, bindings, outputs } = launch;
  // This checks the launch.
  kernel.request(subject.range, launch.args, "quick");
  const reseeded = subject.bind(kernel.signature, 1);
  const toArgument = (parameter: (typeof kernel.signature.parameters)[number]): TrialArgument => {
    const { name } = parameter;
    const [first, hot] = [bindings, reseeded].map((all) => all.find((binding) => binding.name === name));
    if (first?.kind === "buffer" && hot?.kind === "buffer") {
      const isOutput = outputs.includes(first);
      const shape = parameter.kind === "buffer" ? parameter.image?.shape : undefined;
      const access = parameter.kind === "buffer" ? parameter.pipe : undefined;
      const pipe = access && { access, packetBytes: first.contents.element.size, capacity: first.contents.length };
      const image = shape && { shape, layout: present(first.image) };
      return { name, kind: "buffer", inputs: [first.contents.bytes, hot.contents.bytes], isOutput, image, pipe };
    }
    if (parameter.kind === "buffer") return { name, kind: "null" };
    if (parameter.kind === "sampler") return { name, kind: "sampler", sampler: launch.args[name] as Sampler };
    if (parameter.kind === "local") {
      const { length = 0, bytes } = launch.args[name] as { length?: number; bytes?: number };
      return { name, kind: "local", size: bytes ?? length * sizeOf(parameter.element) };
    }
    const bytes = new Uint8Array(parameter.type.size);
    writeValue(new DataView(bytes.buffer), 0, parameter.type, launch.args[name]);
    const isInt = parameter.type.kind === "scalar" && parameter.type.scalar.endsWith("int");
    return { name, kind: "value", bytes, isInt };
  };
  const { source, file, options } = program.request;
  const { range } = subject;
  return {
    source,
    file,
    options,
    kernel: kernel.name,
    range,
    arguments: kernel.signature.parameters.map(toArgument),
    usesQueue: kernel.signature.services?.queue !== undefined,
    seconds,
  };
}
