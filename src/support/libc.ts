/** The few system calls that Node does not offer. Addresses are plain numbers. */
import koffi from "koffi";
import { InputError } from "./errors.js";

const library = koffi.load(null);

export const libc = {
  mmap: library.func("intptr_t mmap(uintptr_t, size_t, int, int, int, int64_t)") as (
    address: number,
    bytes: number,
    protection: number,
    flags: number,
    descriptor: number,
    offset: number,
  ) => number,
  /** For descriptors that Node did not open, of which it would warn in a worker thread. */
  close: library.func("int close(int)") as (descriptor: number) => number,
  munmap: library.func("int munmap(uintptr_t, size_t)") as (address: number, bytes: number) => number,
  mprotect: library.func("int mprotect(uintptr_t, size_t, int)") as (
    address: number,
    bytes: number,
    protection: number,
  ) => number,
  memmove: library.func("void memmove(uintptr_t, uintptr_t, size_t)") as (
    to: number,
    from: number,
    bytes: number,
  ) => void,
  writeProcess: library.func("intptr_t process_vm_writev(int, void *, long, void *, long, long)") as (
    process: number,
    from: BigInt64Array,
    fromCount: number,
    to: BigInt64Array,
    toCount: number,
    flags: number,
  ) => number,
  sysconf: library.func("long sysconf(int)") as (name: number) => number,
  madvise: library.func("int madvise(uintptr_t, size_t, int)") as (
    address: number,
    bytes: number,
    advice: number,
  ) => number,
  memfdCreate: library.func("int memfd_create(str, unsigned int)") as (name: string, flags: number) => number,
  socketpair: library.func("int socketpair(int, int, int, void *)") as (
    domain: number,
    type: number,
    protocol: number,
    ends: Int32Array,
  ) => number,
  send: library.func("intptr_t send(int, void *, size_t, int)") as (
    socket: number,
    data: Uint8Array,
    bytes: number,
    flags: number,
  ) => number,
  poll: library.func("int poll(void *, unsigned long, int)") as (
    descriptors: Int32Array,
    count: number,
    milliseconds: number,
  ) => number,
  waitid: library.func("int waitid(int, int, void *, int)") as (
    kind: number,
    id: number,
    info: Int32Array,
    flags: number,
  ) => number,
  exitAtOnce: library.func("void _exit(int)") as (status: number) => void,
  setpgid: library.func("int setpgid(int, int)") as (process: number, group: number) => number,
  fcntl: library.func("int fcntl(int, int, long)") as (descriptor: number, command: number, value: number) => number,
  getrlimit: library.func("int getrlimit(int, void *)") as (resource: number, limits: BigUint64Array) => number,
  setrlimit: library.func("int setrlimit(int, void *)") as (resource: number, limits: BigUint64Array) => number,
  prctl: library.func("int prctl(int, unsigned long)") as (option: number, value: number) => number,
};

/** Linux's values. */
export const SYSTEM = {
  PROT_NONE: 0,
  PROT_READ_WRITE: 3,
  MAP_SHARED: 0x1,
  MAP_PRIVATE_ANONYMOUS: 0x22,
  MAP_FIXED: 0x10,
  MAP_NORESERVE: 0x4000,
  MAP_FIXED_NOREPLACE: 0x100000,
  MADV_DONTNEED: 4,
  MADV_REMOVE: 9,
  MADV_DONTFORK: 10,
  MADV_HUGEPAGE: 14,
  MADV_DONTDUMP: 16,
  MADV_POPULATE_WRITE: 23,
  MADV_COLLAPSE: 25,
  SC_LEVEL2_CACHE_SIZE: 191,
  MFD_CLOEXEC: 1,
  AF_UNIX: 1,
  SOCK_STREAM_CLOEXEC: 0x80001,
  MSG_DONTWAIT: 0x40,
  MSG_NOSIGNAL: 0x4000,
  POLLIN: 1,
  P_PID: 1,
  WEXITED: 4,
  WNOWAIT: 0x1000000,
  CLD_EXITED: 1,
  PR_SET_PDEATHSIG: 1,
  F_SETFL: 4,
  F_SETOWN: 8,
  F_SETSIG: 10,
  O_CLOEXEC: 0x80000,
  O_ASYNC: 0x2000,
  RLIMIT_CPU: 0,
  RLIMIT_DATA: 2,
  RLIMIT_STACK: 3,
  RLIMIT_CORE: 4,
} as const;

/** Passes on a system call's result, unless it says that the call failed. */
export function checked(result: number, action: string): number {
  if (result !== -1) return result;
  const code = koffi.errno();
  const name = Object.entries(koffi.os.errno).find(([, value]) => value === code)?.[0];
  throw new InputError(`cannot ${action}: ${name ?? code}`);
}

/** Limits this process and those that it starts, within what its own user allows. The limit can be raised again. */
export function setSoftLimit(resource: number, most: number): void {
  const limits = new BigUint64Array(2);
  libc.getrlimit(resource, limits);
  const [, hard = 0n] = limits;
  limits[0] = most < hard ? BigInt(most) : hard;
  libc.setrlimit(resource, limits);
}

/** A file that lives in memory, has no name and ends with its last descriptor. */
export function createMemoryFile(): number {
  return checked(libc.memfdCreate("glasscl", SYSTEM.MFD_CLOEXEC), "create a file in memory");
}

/** Whether a read would not block, after waiting up to `milliseconds` (-1: until a signal arrives). */
export function isReadable(descriptor: number, milliseconds: number): boolean {
  return libc.poll(Int32Array.of(descriptor, SYSTEM.POLLIN), 1, milliseconds) > 0;
}
