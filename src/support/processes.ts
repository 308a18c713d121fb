/** Child processes for a caller that never returns to the event loop, where Node would not clear them away. */
import { constants } from "node:os";
import { getSystemErrorName } from "node:util";
import koffi from "koffi";
import { InputError, present } from "./errors.js";
import { checked, libc, SYSTEM } from "./libc.js";

const library = koffi.load(null);
const spawning = {
  begin: library.func("int posix_spawn_file_actions_init(void *)"),
  duplicate: library.func("int posix_spawn_file_actions_adddup2(void *, int, int)"),
  changeFolder: library.func("int posix_spawn_file_actions_addchdir_np(void *, str)"),
  end: library.func("int posix_spawn_file_actions_destroy(void *)"),
  spawn: library.func("int posix_spawn(void *, str, void *, void *, str *, str *)"),
};
const pipe = library.func("int pipe2(void *, int)");
const processLimit = library.func("int prlimit(int, int, void *, void *)");

/** More than any C library needs. */
const ACTIONS_BYTES = 256;

export function createPipe(): { reading: number; writing: number } {
  const ends = new Int32Array(2);
  checked(pipe(ends, SYSTEM.O_CLOEXEC), "create a pipe");
  return { reading: present(ends[0]), writing: present(ends[1]) };
}

/** The process has `descriptors` as its own from 0 up, so each must be above those. Gives its id. */
export function startProcess(words: string[], descriptors: number[], folder: string): number {
  const [actions, pid] = [Buffer.alloc(ACTIONS_BYTES), new Int32Array(1)];
  const environment = Object.entries(process.env).map((entry) => entry.join("="));
  spawning.begin(actions);
  for (const [own, descriptor] of descriptors.entries()) spawning.duplicate(actions, descriptor, own);
  spawning.changeFolder(actions, folder);
  const code = spawning.spawn(pid, words[0], actions, null, [...words, null], [...environment, null]);
  spawning.end(actions);
  if (code !== 0) throw new InputError(`cannot run ${words[0]}: ${getSystemErrorName(-code)}`);
  return present(pid[0]);
}

/** Gives a process the limits on time and memory that it would inherit if it were started now. */
export function shareLimits(pid: number): void {
  const limits = new BigUint64Array(2);
  for (const resource of [SYSTEM.RLIMIT_CPU, SYSTEM.RLIMIT_DATA]) {
    libc.getrlimit(resource, limits);
    processLimit(pid, resource, limits, null);
  }
}

/** Says how a process ended: `exit status 0`, or a signal's name. One that Node started is left for Node to clear away. */
export function waitForEnd(pid: number, { isNodes = false } = {}): string {
  const info = new Int32Array(32);
  const flags = SYSTEM.WEXITED | (isNodes ? SYSTEM.WNOWAIT : 0);
  while (libc.waitid(SYSTEM.P_PID, pid, info, flags) !== 0 && koffi.errno() === constants.errno.EINTR);
  const [, , code, , , , status] = info;
  const signal = Object.entries(constants.signals).find(([, number]) => number === status);
  return code !== SYSTEM.CLD_EXITED && signal ? signal[0] : `exit status ${status}`;
}
