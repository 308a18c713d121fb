/** Coarse-grained shared virtual memory. The heap has the same addresses in both processes, so it needs no more. */
import { PAGE_BYTES } from "../../runtime/memory.js";
import { command } from "../enqueue.js";
import { type Entries, pointerFunction, uint, userData, word } from "../entry.js";
import { BUFFER_ALIGNMENT } from "../link/heap.js";
import { words } from "../query.js";
import { notifyWith, session } from "../session.js";
import { atMostOneBit, demand, hasOnly } from "../status.js";
import { demandNoOverlap, fill } from "./buffer.js";
import { context } from "./context.js";
import { checkMapFlags, checkMigration, copyThroughHost, flat, KERNEL_ACCESS } from "./memory.js";
import { findSharedVirtual, SharedVirtual } from "./shared-virtual.js";

function free(address: number): void {
  const found = findSharedVirtual(address);
  if (found?.address === address) found.free();
}

function demandRange(address: number, bytes: number): SharedVirtual {
  const found = findSharedVirtual(address);
  demand(found && address + bytes <= found.address + found.bytes, "INVALID_VALUE");
  return found;
}

export const SVM_ENTRIES: Entries = {
  clSVMAlloc: pointerFunction([context, word, word, uint], ([owner, flags, bytes, asked]) => {
    demand(hasOnly(flags, KERNEL_ACCESS) && atMostOneBit(flags), "INVALID_VALUE");
    demand(bytes > 0 && bytes <= session.device.mostAllocationBytes, "INVALID_BUFFER_SIZE");
    demand(atMostOneBit(asked) && asked <= PAGE_BYTES, "INVALID_VALUE");
    const alignment = Math.max(asked, BUFFER_ALIGNMENT);
    return new SharedVirtual({ context: owner, flags, bytes, alignment, propertyList: [], hostAddress: 0 }).publish();
  }),
  clSVMFree: pointerFunction([context, word], ([, address]) => {
    free(address);
    return 0;
  }),
  clEnqueueSVMFree: command(0x1209, [uint, word, word, userData], ([count, list, callee, data], call, queue) => {
    demand((count === 0) === (list === 0), "INVALID_VALUE");
    const addresses = call.readWords(list, count);
    const run = () => {
      if (callee) notifyWith(words(...addresses), (copy) => [callee, queue.handle, count, copy, data]);
      else for (const address of addresses) free(address);
    };
    return { run };
  }),
  clEnqueueSVMMemcpy: command(0x120a, [uint, word, word, word], ([blocking, to, from, bytes]) => {
    demand(to && from, "INVALID_VALUE");
    demandNoOverlap(flat(to), flat(from), [bytes, 1, 1]);
    const uses = [to, from].filter(findSharedVirtual).map((address) => demandRange(address, bytes));
    return { uses, blocking, usesHost: true, run: () => copyThroughHost("copy", flat(to), flat(from), [bytes, 1, 1]) };
  }),
  clEnqueueSVMMemFill: command(0x120b, [word, word, word, word], ([address, from, size, bytes], call) =>
    fill(call, [demandRange(address, bytes)], address, bytes, [from, size]),
  ),
  clEnqueueSVMMap: command(0x120c, [uint, word, word, word], ([blocking, flags, address, bytes]) => {
    checkMapFlags(flags);
    demand(bytes > 0, "INVALID_VALUE");
    return { uses: [demandRange(address, bytes)], blocking };
  }),
  clEnqueueSVMUnmap: command(0x120d, [word], ([address]) => ({ uses: [demandRange(address, 0)] })),
  clEnqueueSVMMigrateMem: command(0x120e, [uint, word, word, word], ([count, list, sizeList, flags], call) => {
    checkMigration(list && count, flags);
    const sizes = sizeList ? call.readWords(sizeList, count) : [];
    return { uses: call.readWords(list, count).map((address, index) => demandRange(address, sizes[index] ?? 0)) };
  }),
};
