/** Saves a host program's builds and chosen launches, in its glasscl process. */
import type { Program } from "../../runtime/program.js";
import { present } from "../../support/errors.js";
import { kernelKey, type Watcher } from "../host/record.js";
import { type SavedBuild, saveBuild } from "./save-build.js";
import { SavedLaunch } from "./save-launch.js";

export interface CaptureSettings {
  /** An absolute path. */
  folder: string;
  /** The numbers of the launches to save, counted from 1 among those that are watched. By default, each kernel's first. */
  launches?: [first: number, last: number][];
}

export interface Captured {
  builds: (SavedBuild & { failed: boolean })[];
  launches: { file: string; number: number; kernel: string; warnings: string[] }[];
  /** How many launches were watched. */
  seen: number;
}

export function watch({ folder, launches }: CaptureSettings): Watcher<Captured> {
  const captured: Captured = { builds: [], launches: [], seen: 0 };
  const builds = new WeakMap<Program, SavedBuild>();
  const known = new Set<string>();
  return {
    build(build) {
      const saved = saveBuild(folder, build);
      if (build.program) builds.set(build.program, saved);
      captured.builds.push({ ...saved, failed: !build.program });
    },
    launch(launch, run) {
      const [number, { name }] = [++captured.seen, launch.kernel.signature];
      const key = kernelKey(launch.program.request, name);
      const isWanted = launches?.some(([first, last]) => first <= number && number <= last) ?? !known.has(key);
      known.add(key);
      if (!isWanted) return run();

      const saved = new SavedLaunch(folder, number, launch, present(builds.get(launch.program), "the launch's build"));
      captured.launches.push({ file: saved.file, number, kernel: name, warnings: saved.warnings });
      const report = run();
      saved.saveOutputs();
      return report;
    },
    end: () => captured,
  };
}
