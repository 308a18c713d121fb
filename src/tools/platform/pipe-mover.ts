/**
 * OpenCL gives a host no way into a pipe. So on every platform a trial's pipe has a buffer, and each launch includes
 * a kernel that fills the pipe from it beforehand, or drains the pipe into it afterwards.
 */
import type { TrialPipe } from "./trial.js";

export const MOVER_OPTIONS = "-cl-std=CL3.0";

/** A kernel `move(ring, packets)`, for one work-item a packet. */
export function moverSource({ access, packetBytes }: TrialPipe): string {
  const contents = packetBytes % 4 === 0 ? `uint words[${packetBytes / 4}]` : `uchar bytes[${packetBytes}]`;
  const [end, body] =
    access === "read"
      ? ["write_only", "write_pipe(ring, packets + get_global_id(0));"]
      : ["read_only", "Packet packet = {0}; read_pipe(ring, &packet); packets[get_global_id(0)] = packet;"];
  return `typedef struct { ${contents}; } Packet;
    kernel void move(${end} pipe Packet ring, global Packet* packets) { ${body} }`;
}

/** Puts a launch between the movers of its pipes. */
export function withMovers(launch: () => void, movers: { pipe: TrialPipe; run: () => void }[]): () => void {
  const of = (access: TrialPipe["access"]) => movers.filter(({ pipe }) => pipe.access === access).map(({ run }) => run);
  const steps = [...of("read"), launch, ...of("write")];
  return () => {
    for (const step of steps) step();
  };
}

/** Packets come in no fixed order, so they are compared in that of their bytes. */
export function sortPackets(bytes: Uint8Array, { packetBytes, capacity }: TrialPipe): Uint8Array {
  const packets = Array.from({ length: capacity }, (_, index) =>
    bytes.subarray(index * packetBytes, (index + 1) * packetBytes),
  );
  return Buffer.concat(packets.sort(Buffer.compare));
}
