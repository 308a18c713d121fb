/** Runs in a host program's glasscl process: keeps the tallies that every tool shows, and gives one tool its turn. */

import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { KernelArtifact } from "../../opencl/artifact.js";
import type { RunReport } from "../../runtime/device-kernel.js";
import type { ObservedLaunch, Observer } from "../../runtime/observer.js";
import { GlassclError, present } from "../../support/errors.js";
import { entryOf } from "../../support/maps.js";
import type { ResolvedOptions } from "../../support/options.js";
import {
  FOLDER_VARIABLE,
  type Job,
  type KernelRecord,
  kernelKey,
  type ProcessRecord,
  type Tally,
  type WatcherModule,
} from "./record.js";

/** A program may give each launch a size of its own. */
const MOST_SIZES = 64;

function add(tally: Tally, seconds: number): void {
  tally.count++;
  tally.seconds += seconds;
}

const noTally = (): Tally => ({ count: 0, seconds: 0 });

class KernelTallies {
  readonly records = new Map<string, KernelRecord>();
  readonly #codes = new Map<KernelArtifact, KernelRecord["codes"][number]>();

  add({ program: { request, artifact, options }, kernel, geometry }: ObservedLaunch, report: RunReport): void {
    const key = kernelKey(request, kernel.signature.name);
    const program = { request, artifact, options };
    const { codes, sizes } = entryOf(
      this.records,
      key,
      (): KernelRecord => ({ key, program, codes: [], sizes: new Map() }),
    );
    const code = entryOf(this.#codes, report.artifact, () => present(codes[codes.push({ ...noTally(), report }) - 1]));
    code.report = report;
    add(code, report.seconds);

    const shown = (all: number[]) => all.slice(0, geometry.dimensions).join("×");
    const size = `${shown(geometry.global)} / ${shown(geometry.local)}`;
    add(entryOf(sizes, sizes.has(size) || sizes.size < MOST_SIZES ? size : "others", noTally), report.seconds);
  }
}

export default async function observe(options: ResolvedOptions): Promise<Observer> {
  const folder = present(process.env[FOLDER_VARIABLE], FOLDER_VARIABLE);
  const path = (extension: string) => join(folder, `${process.pid}.${extension}`);
  writeFileSync(path("started"), "");
  const job: Job = deserialize(readFileSync(join(folder, "job")));
  const tool: WatcherModule | undefined = job.tool && (await import(job.tool.module));
  const watcher = tool?.watch(job.tool?.settings as never, options);

  const tallies = new KernelTallies();
  const record: Omit<ProcessRecord, "kernels" | "result"> = {
    builds: [],
    transfers: new Map(),
    skipped: new Set(),
    failures: new Map(),
  };
  return {
    history: watcher?.history,
    build(build) {
      const { request, seconds, program } = build;
      record.builds.push({ file: request.file, options: request.options, seconds, failed: !program });
      watcher?.build?.(build);
    },
    transfer(transfer) {
      const tally = entryOf(record.transfers, transfer.kind, () => ({ ...noTally(), bytes: 0 }));
      add(tally, transfer.seconds);
      tally.bytes += transfer.bytes;
      watcher?.transfer?.(transfer);
    },
    launch(launch, run) {
      const { name } = launch.kernel.signature;
      try {
        if (job.kernels.test(name)) return tallies.add(launch, watcher ? watcher.launch(launch, run) : run());
        record.skipped.add(name);
        run();
        watcher?.skipped?.(launch);
      } catch (error) {
        const exitStatus = error instanceof GlassclError ? error.exitStatus : 70;
        entryOf(record.failures, error instanceof Error ? error.message : String(error), () => ({
          exitStatus,
          count: 0,
        })).count++;
        throw error;
      }
    },
    end() {
      const whole: ProcessRecord = { ...record, kernels: [...tallies.records.values()], result: watcher?.end() };
      writeFileSync(path("partial"), serialize(whole));
      renameSync(path("partial"), path("record"));
    },
  };
}
