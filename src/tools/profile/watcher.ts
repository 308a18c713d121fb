/**
 * Profiles a host program's launches, in its glasscl process. Each is first rehearsed with probes, and its memory put
 * back. Then the launch itself is sampled, on whatever code the kernel has at the time.
 */

import type { KernelArtifact } from "../../opencl/artifact.js";
import type { RunReport } from "../../runtime/device-kernel.js";
import { viewOf } from "../../runtime/memory.js";
import type { ObservedLaunch } from "../../runtime/observer.js";
import { entryOf } from "../../support/maps.js";
import { sum } from "../../support/statistics.js";
import { kernelKey, type Watcher } from "../host/record.js";
import { type ProbeSettings, spanLimitOf, withProbes } from "./instrument.js";
import { type ProbeResults, Probes, Sampler } from "./recorder.js";
import { type SourceBlock, surveyBlocks } from "./source-blocks.js";
import { codesOf, type SampledCode } from "./summarise.js";

export interface KernelMeasurement {
  survey: SourceBlock[];
  codes: SampledCode[];
  probed: ProbeResults;
}

/** The launches that count are sampled sparingly, since each sample adds to their time. */
const SAMPLE_MICROSECONDS = { launch: 211, rehearsal: 47 };

/** A kernel's first launch may be its only one, and too short for a sample, so it is rehearsed for more. */
const REHEARSAL = { samples: 500, milliseconds: 20 };

/** Runs `action`, which may call `undo` between launches, and leaves no trace in memory or in what is printed. */
function rehearse(
  { arguments: block, program, sharedVirtual }: ObservedLaunch,
  action: (undo: () => void) => void,
): void {
  const written = block.slots.filter(
    ({ parameter }) => parameter.kind === "buffer" && (parameter.written || parameter.pipe),
  );
  const memory = [...written.map(({ extent }) => extent), ...sharedVirtual()].map(({ start, bytes }) =>
    viewOf(start, bytes),
  );
  const saved = [...memory, program.variables ?? new ArrayBuffer(0)].map((buffer) => {
    const bytes = new Uint8Array(buffer);
    return { bytes, before: bytes.slice() };
  });
  const undo = () => {
    for (const { bytes, before } of saved) bytes.set(before);
  };
  const { print } = program;
  program.print = () => {};
  try {
    action(undo);
  } finally {
    undo();
    program.print = print;
  }
}

export function watch(settings: ProbeSettings): Watcher<Map<string, KernelMeasurement>> {
  const sampler = new Sampler();
  const kernels = new Map<string, { survey: SourceBlock[]; probes: Probes; codes: Map<KernelArtifact, SampledCode> }>();
  return {
    launch(launch, run) {
      const { program } = launch;
      const { name } = launch.kernel.signature;
      const { probes, codes } = entryOf(kernels, kernelKey(program.request, name), () => {
        const survey = surveyBlocks(program.artifact.bitcode, name);
        return {
          survey,
          probes: new Probes(survey.length, spanLimitOf(settings), program),
          codes: new Map(),
        };
      });
      const codeOf = (report: RunReport) =>
        entryOf(codes, report.artifact, (): SampledCode => ({ report, launches: 0, seconds: 0, hits: new Map() }));
      const onGpu = program.options.device === "cuda";
      const sample = (microseconds: number) =>
        onGpu ? run() : sampler.sample(microseconds, run, (report) => codeOf(report).hits);

      // One compilation serves all launches, whatever their sizes.
      const tier = program.options.tier === "scalar" ? "scalar" : "quick";
      const counted = program.deviceKernel(name, { tier, ...withProbes(program, settings) });
      rehearse(launch, (undo) => {
        probes.record(() => counted.runSync(launch));
        for (let deadline: number | undefined, isFirst = codes.size === 0 && !onGpu; isFirst; ) {
          undo();
          const { hits } = codeOf(sample(SAMPLE_MICROSECONDS.rehearsal));
          deadline ??= performance.now() + REHEARSAL.milliseconds;
          isFirst = performance.now() < deadline && sum(hits.values()) < REHEARSAL.samples;
        }
      });

      const report = sample(SAMPLE_MICROSECONDS.launch);
      for (const part of codesOf(report)) {
        const code = codeOf(part.report);
        code.launches += part.launches;
        code.seconds += part.seconds;
      }
      return report;
    },
    end() {
      const measurements = [...kernels].map(([key, { survey, probes, codes }]): [string, KernelMeasurement] => [
        key,
        {
          survey,
          codes: [...codes.values()].filter(({ launches, seconds }) => launches > 0 || seconds > 0),
          probed: probes.results(),
        },
      ]);
      return new Map(measurements);
    },
  };
}
