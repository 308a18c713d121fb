/** Sums the records of a host program's processes: its builds, its transfers, and each kernel's launches. */

import { TIERS } from "../../opencl/artifact.js";
import type { RunReport } from "../../runtime/device-kernel.js";
import { present } from "../../support/errors.js";
import { entryOf } from "../../support/maps.js";
import { sum } from "../../support/statistics.js";
import { count, formatInteger, formatSeconds, formatShare, formatTable, paint } from "../../support/terminal.js";
import { type CodeSummary, describeCode, summariseCode } from "../code-summary.js";
import type { KernelRecord, ProcessRecord, Tally } from "./record.js";

/** The longest first. */
export function mergeKernels(processes: ProcessRecord[]): KernelRecord[] {
  const merged = new Map<string, KernelRecord>();
  for (const { key, program, codes, sizes } of processes.flatMap(({ kernels }) => kernels)) {
    const kernel = entryOf(merged, key, (): KernelRecord => ({ key, program, codes: [], sizes: new Map() }));
    kernel.codes = kernel.codes.concat(codes);
    for (const [size, tally] of sizes) kernel.sizes.set(size, total([tally, kernel.sizes.get(size) ?? []].flat()));
  }
  return [...merged.values()].sort((a, b) => total(b.codes).seconds - total(a.codes).seconds);
}

export function total(tallies: Tally[]): Tally {
  return { count: sum(tallies.map(({ count }) => count)), seconds: sum(tallies.map(({ seconds }) => seconds)) };
}

/** Of the codes of the highest tier that ran, the one that ran for longest. */
export function hottestCode<Code extends { report: RunReport; seconds: number }>(codes: Code[]): Code {
  const rank = ({ report }: Code) => TIERS.indexOf(report.tier);
  return present(codes.toSorted((a, b) => rank(b) - rank(a) || b.seconds - a.seconds)[0]);
}

export interface HostSummary {
  builds: ProcessRecord["builds"];
  transfers: (Tally & { kind: string; bytes: number })[];
  kernels: (CodeSummary & {
    file: string;
    launches: number;
    seconds: number;
    sizes: (Tally & { size: string })[];
  })[];
}

export function summariseHost(processes: ProcessRecord[]): HostSummary {
  const transfers = processes.flatMap((each) => [...each.transfers]);
  return {
    builds: processes.flatMap(({ builds }) => builds),
    transfers: [...new Set(transfers.map(([kind]) => kind))].map((kind) => {
      const own = transfers.flatMap(([other, tally]) => (other === kind ? tally : []));
      return { kind, ...total(own), bytes: sum(own.map(({ bytes }) => bytes)) };
    }),
    kernels: mergeKernels(processes).map(({ codes, sizes }) => {
      const { report } = hottestCode(codes);
      const { count: launches, seconds } = total(codes);
      const bySize = [...sizes].map(([size, tally]) => ({ size, ...tally })).sort((a, b) => b.seconds - a.seconds);
      return { ...summariseCode(report), file: report.request.kernel.location.file, launches, seconds, sizes: bySize };
    }),
  };
}

export function describeHost({ builds, transfers, kernels }: HostSummary): string {
  const table = (headings: string[], rows: string[][], alignment: string) =>
    rows.length > 0 ? formatTable([headings.map((text) => paint("bold", text)), ...rows], alignment) : [];
  const all = sum(kernels.map(({ seconds }) => seconds));
  return [
    table(
      ["build", "time", ""],
      builds.map(({ file, seconds, failed }) => [file, formatSeconds(seconds), failed ? paint("red", "failed") : ""]),
      "lr",
    ),
    table(
      ["transfer", "count", "bytes", "time"],
      transfers.map(({ kind, count, bytes, seconds }) => [
        kind,
        ...[count, bytes].map(formatInteger),
        formatSeconds(seconds),
      ]),
      "lrrr",
    ),
    table(
      ["kernel", "launches", "time", "share", "mean", "global / local", "code"],
      kernels.map((kernel) => {
        const { launches, seconds, sizes } = kernel;
        const size = `${sizes[0]?.size}${sizes.length > 1 ? `, and ${count(sizes.length - 1, "other")}` : ""}`;
        const times = [formatSeconds(seconds), formatShare(seconds / all), formatSeconds(seconds / launches)];
        return [kernel.kernel, formatInteger(launches), ...times, size, describeCode(kernel)];
      }),
      "lrrrr",
    ),
  ]
    .flat()
    .join("\n\n");
}
