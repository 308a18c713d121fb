/**
 * What the compiler's process and its parent share. A message stands in a file in memory, and one byte on a socket
 * says that it is there. So neither side ever blocks on a large message, and the socket's end tells of a death.
 */

import { fstatSync, ftruncateSync, readSync, writeSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import type { KernelArtifact, KernelRequest, ProgramArtifact, ProgramRequest } from "../../opencl/artifact.js";
import { libc, SYSTEM } from "../../support/libc.js";
import type { Caps } from "./caps.js";

export interface Tasks {
  program: { request: ProgramRequest; result: ProgramArtifact };
  kernel: { request: KernelRequest; result: KernelArtifact };
  /** A tool's own use of the compiler: the function `task` of the module at a URL. */
  tool: { request: { module: string; input: unknown; plugins?: string[] }; result: unknown };
}

export type TaskName = keyof Tasks;

export interface Question<Name extends TaskName = TaskName> {
  task: Name;
  request: Tasks[Name]["request"];
  caps: Caps;
}

export type Answer = { residentBytes: number } & (
  | { result: Tasks[TaskName]["result"] }
  | { error: { name: string; message: string } }
);

export interface Channel {
  socket: number;
  mailbox: number;
}

/** The channel as the child sees it. */
export const CHILD_CHANNEL: Channel = { socket: 3, mailbox: 4 };

/** A byte on this socket only wakes the parent's event loop, which may not read it for a long time. */
export const CHILD_BELL = 5;

/** Sending to a dead process is no error: the next receive finds the socket closed. */
export function sendMessage({ socket, mailbox }: Channel, message: Question | Answer): void {
  const bytes = serialize(message);
  ftruncateSync(mailbox, bytes.length);
  for (let done = 0; done < bytes.length; ) done += writeSync(mailbox, bytes, done, bytes.length - done, done);
  libc.send(socket, new Uint8Array(1), 1, SYSTEM.MSG_NOSIGNAL);
}

/** Gives undefined if the other side has gone. */
export function receiveMessage<Message extends Question | Answer>({ socket, mailbox }: Channel): Message | undefined {
  try {
    if (readSync(socket, new Uint8Array(1)) === 0) return undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ECONNRESET") return undefined;
    throw error;
  }
  return deserialize(readFrom(mailbox, 0));
}

export function readFrom(descriptor: number, position: number): Buffer {
  const bytes = Buffer.alloc(fstatSync(descriptor).size - position);
  readSync(descriptor, bytes, 0, bytes.length, position);
  return bytes;
}
