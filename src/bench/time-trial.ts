/** The main module of a process that times one trial: `TRIAL RESULT [LOADER]`. Without a loader it times glasscl. */
import { readFileSync, writeFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import { sortPackets } from "../tools/platform/pipe-mover.js";
import { NVCC, type Session, type Trial, type TrialResult } from "../tools/platform/trial.js";
import { now, timeWhenWarm } from "./repeat.js";

const [trialPath = "", resultPath = "", loader] = process.argv.slice(2);
const trial: Trial = deserialize(readFileSync(trialPath));
const buffers = trial.arguments.flatMap((argument, index) =>
  argument.kind === "buffer" ? [{ ...argument, index }] : [],
);

function readOutputs(session: Session): Uint8Array[] {
  return buffers
    .filter(({ isOutput }) => isOutput)
    .map(({ index, inputs, pipe }) => {
      const bytes = new Uint8Array(inputs[0].length);
      session.read(index, bytes);
      return pipe ? sortPackets(bytes, pipe) : bytes;
    });
}

// A C program pays nothing to be able to call the loader, so the peers do not either. glasscl pays for its imports.
const peer = loader && loader !== NVCC ? await import("../tools/platform/opencl-session.js") : undefined;
const nvcc = loader === NVCC ? await import("./nvcc.js") : undefined;
const started = now();
const session =
  loader && peer
    ? peer.openPlatform(peer.openDevice(loader), trial)
    : (await import("./library-session.js")).openLibrary(trial, nvcc?.replaceWithNvcc);
session.launch();
const firstSeconds = now() - started;
const outputs = readOutputs(session);

const seconds = timeWhenWarm(session, trial.seconds);

for (const { index, inputs } of buffers) session.write(index, inputs[1]);
session.launch();
outputs.push(...readOutputs(session));

writeFileSync(resultPath, serialize({ firstSeconds, seconds, outputs, note: session.note() } satisfies TrialResult));
