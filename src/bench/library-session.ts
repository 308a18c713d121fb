/** Runs a trial through glasscl's library, as a user's program would. */
import { type Argument, allocate, compileSync, keepOnDevice, Pipe, type Program, type RunReport } from "../index.js";
import { present } from "../support/errors.js";
import { MOVER_OPTIONS, moverSource, withMovers } from "../tools/platform/pipe-mover.js";
import type { Session, Trial, TrialArgument } from "../tools/platform/trial.js";

function toArgument(argument: TrialArgument): Argument {
  if (argument.kind === "null") return null;
  if (argument.kind === "local") return { bytes: argument.size };
  if (argument.kind === "sampler") return argument.sampler;
  const bytes = argument.kind === "value" ? argument.bytes : argument.inputs[0];
  const memory = allocate(bytes.length);
  new Uint8Array(memory).set(bytes);
  return memory;
}

export function openLibrary(trial: Trial, replaceCode?: (program: Program, kernel: string) => void): Session {
  const started = performance.now();
  const program = compileSync(trial.source, { file: trial.file, options: trial.options });
  replaceCode?.(program, trial.kernel);
  const kernel = program.kernel(trial.kernel);
  const buildSeconds = (performance.now() - started) / 1000;
  const values = trial.arguments.map(toArgument);
  const residents = trial.arguments.map(({ kind }, index) =>
    program.request.target && kind === "buffer" ? keepOnDevice(values[index] as ArrayBuffer) : undefined,
  );
  const args = Object.fromEntries(
    trial.arguments.map((argument, index) => {
      const layout = argument.kind === "buffer" ? argument.image?.layout : undefined;
      return [argument.name, layout ? { ...layout, data: values[index] as ArrayBuffer } : (values[index] ?? null)];
    }),
  );
  const memoryOf = (index: number) => new Uint8Array(values[index] as ArrayBuffer);
  const movers = trial.arguments.flatMap((argument, index) => {
    const pipe = argument.kind === "buffer" && argument.pipe;
    if (!pipe) return [];
    const [ring, packets] = [new Pipe(pipe), values[index] as ArrayBuffer];
    const mover = compileSync(moverSource(pipe), { options: MOVER_OPTIONS }).kernel();
    args[argument.name] = ring;
    return [{ pipe, run: () => void mover.runSync({ global: [pipe.capacity] }, { ring, packets }) }];
  });
  let report: RunReport | undefined;
  return {
    buildSeconds,
    launch: withMovers(() => {
      report = kernel.runSync(trial.range, args);
    }, movers),
    isWarm: () => present(report).settled,
    write(index, bytes) {
      memoryOf(index).set(bytes);
      residents[index]?.write();
    },
    read(index, bytes) {
      residents[index]?.read();
      bytes.set(memoryOf(index));
    },
    note() {
      const { tier, block, candidate, candidates, request } = present(report);
      if (request.gpu) return `${tier} ${request.gpu}`;
      const choice = candidates > 1 ? `, candidate ${candidate} of ${candidates}` : "";
      return `${tier} ${block.lanes}×${block.vectors}×${block.rows}${choice}`;
    },
  };
}
