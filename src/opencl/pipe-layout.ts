/** Byte offsets in a pipe's memory: of three 64-bit numbers of packets, and of the ring itself. */
export interface PipeLayout {
  capacity: number;
  /** How many packets were ever read. */
  read: number;
  /** How many packets were ever written. */
  written: number;
  packets: number;
}

/** Each counter has a cache line to itself, since every thread changes one and reads the rest. */
export const PIPE_LAYOUT: PipeLayout = { capacity: 0, read: 128, written: 256, packets: 384 };
