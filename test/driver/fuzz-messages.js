// Stands in for the stub, and sends a glasscl process COUNT messages that no stub would. It touches no memory on its
// behalf, so any word will do anywhere. Prints how many were answered, and what became of the process after a post
// whose length is wrong.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { ftruncateSync } from "node:fs";
import { fileURLToPath } from "node:url";
import koffi from "koffi";
import { DISPATCH_TABLE } from "../../dist/driver/dispatch.js";
import * as layout from "../../dist/driver/link/layout.js";
import { viewOf } from "../../dist/runtime/memory.js";
import { createMemoryFile, libc, SYSTEM } from "../../dist/support/libc.js";
import { Dice } from "../../dist/tools/fuzz/generator/dice.js";
import { oddNumber } from "./odd-numbers.js";

const { ACTION_BYTES, CHANNEL, CHANNEL_BYTES, POST_BYTES, REQUEST, REQUEST_BYTES, SHARED } = layout;
const [seed, count] = process.argv.slice(2).map(Number);
const dice = new Dice(String(seed));

const [ADDRESS, BYTES] = [0x680000000000, 2 ** 36];
const [CALLER, STATE, ASKING, WORKING, CHANNELS_USED, FUTEX, WAKE] = [2, 8, 2, 1, 8, 202, 1];
const [COPY, STRING_LENGTH] = [11n, 12n];
const syscall = koffi.load(null).func("long syscall(long, uintptr_t, int, int)");

const file = createMemoryFile();
ftruncateSync(file, BYTES);
const mapped = libc.mmap(0, SHARED.heap, SYSTEM.PROT_READ_WRITE, SYSTEM.MAP_SHARED, file, 0);
const view = new DataView(viewOf(mapped, SHARED.heap));
const counts = new Int32Array(view.buffer);
view.setUint32(CHANNELS_USED, CALLER + 1, true);
view.setBigUint64(SHARED.copy, COPY, true);
view.setBigUint64(SHARED.stringLength, STRING_LENGTH, true);
const start = fileURLToPath(new URL("../../dist/driver/start.cjs", import.meta.url));
const child = spawn(process.execPath, [start, layout.LAYOUT_VERSION, ADDRESS, BYTES], {
  stdio: ["ignore", "ignore", "inherit", "pipe", file],
});

const channelAt = (index) => SHARED.channels + index * CHANNEL_BYTES;
const stateOf = (index) => Atomics.load(counts, (channelAt(index) + STATE) / 4);

function ring() {
  Atomics.add(counts, 0, 1);
  if (Atomics.load(counts, 1) > 0) syscall(FUTEX, mapped, WAKE, 9);
}

function ask(index) {
  Atomics.store(counts, (channelAt(index) + STATE) / 4, ASKING);
  ring();
}

/** For the name of each function, the last object that it made. */
const made = { first: [0n] };

function anyWord() {
  const early = BigInt(ADDRESS + SHARED.handles + layout.HANDLE_BYTES * dice.between(0, 7));
  return dice.oneOf(
    () => 0n,
    () => early,
    () => dice.pick(Object.values(made))[0],
    () => oddNumber(dice),
  );
}

/** What the process reads from this host is noise too. */
function act(channel) {
  for (let index = 0; index < view.getUint8(channel + CHANNEL.actionCount); index++) {
    const action = channel + CHANNEL.actions + index * ACTION_BYTES;
    const [callee, to] = [0, 8].map((offset) => view.getBigUint64(action + offset, true));
    const data = channel + CHANNEL.data;
    if (callee === COPY && to === BigInt(ADDRESS + data))
      for (let at = 0; at < 80; at += 8) view.setBigUint64(data + at, anyWord(), true);
    view.setBigUint64(action + 8, callee === STRING_LENGTH ? BigInt(dice.between(0, 39)) : 0n, true);
  }
}

function call(write) {
  const channel = channelAt(CALLER);
  write(channel + CHANNEL.request);
  do {
    ask(CALLER);
    for (const deadline = Date.now() + 60_000; stateOf(CALLER) !== WORKING; ) {
      for (const helper of [layout.MOVER, layout.NOTIFIER]) if (stateOf(helper) <= WORKING) ask(helper);
      if (Date.now() > deadline)
        throw new Error(`no answer to ${DISPATCH_TABLE[view.getUint8(channel + CHANNEL.request)]?.name}`);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.01);
    }
    act(channel);
  } while (!view.getUint8(channel + CHANNEL.finished));
  return view.getBigUint64(channel + CHANNEL.result, true);
}

function writeRequest(at, entry, values, bytes = REQUEST.words + 8 * values.length) {
  view.setUint8(at + REQUEST.entry, entry);
  view.setUint8(at + REQUEST.argumentCount, values.length);
  view.setUint16(at + REQUEST.bytes, bytes, true);
  for (const [index, value] of values.entries()) view.setBigUint64(at + REQUEST.words + 8 * index, BigInt(value), true);
}

function create(name, ...values) {
  const entry = DISPATCH_TABLE.findIndex((row) => row.name === name);
  made[name] = [call((at) => writeRequest(at, entry, [...values, 0, 0, 0]))];
  return made[name][0];
}

function populate() {
  const context = create("clCreateContextFromType", 0, 2, 0, 0);
  create("clCreateBuffer", context, 0, 4096, 0);
  create("clCreateSampler", context, 0, 0x1130, 0x1140);
  create("clCreatePipe", context, 0, 4, 4, 0);
  // Asking for the context's device gives it the next handle.
  const first = made.clCreatePipe[0];
  call((at) =>
    writeRequest(
      at,
      DISPATCH_TABLE.findIndex(({ name }) => name === "clGetContextInfo"),
      [context, 0x1081, 0, 0, 0],
    ),
  );
  made.device ??= [first + BigInt(layout.HANDLE_BYTES)];
  create("clCreateCommandQueue", context, made.device[0], 2);
}

/** A user event that nobody sets would hold up a wait for ever, and rightly. */
function writeNoise(at) {
  let entry = dice.between(0, DISPATCH_TABLE.length + 4);
  if (DISPATCH_TABLE[entry]?.name === "clCreateUserEvent") entry = 255;
  const values = Array.from({ length: dice.between(14, 38) }, anyWord);
  if (DISPATCH_TABLE[entry]?.name.startsWith("clEnqueue") && dice.chance(0.75))
    values.splice(0, 2, made.clCreateCommandQueue[0], made.clCreateBuffer[0]);
  writeRequest(at, entry, values);
  view.setUint8(at + REQUEST.argumentCount, dice.pick([0, 4, 9, 14, 255]));
  view.setUint32(at + REQUEST.made, Number(BigInt.asUintN(32, anyWord())), true);
  return REQUEST.words + 8 * values.length;
}

let posted = 0;

function post(write) {
  const left = POST_BYTES - (posted % POST_BYTES);
  if (left < REQUEST_BYTES) posted += left;
  posted += write(SHARED.posts + (posted % POST_BYTES));
  Atomics.store(counts, SHARED.posted / 4, posted);
  ring();
}

const results = { succeeded: 0, refused: 0, posted: 0 };
for (let sent = 0; sent < count; sent++) {
  if (sent % 200 === 0) populate();
  if (dice.chance(0.25)) {
    post(writeNoise);
    results.posted++;
    continue;
  }
  const result = call((at) => {
    writeNoise(at);
    if (dice.chance(0.25)) view.setUint16(at + REQUEST.bytes, dice.between(0, 65535), true);
  });
  results[BigInt.asIntN(64, result) < 0n ? "refused" : "succeeded"]++;
}
populate();
post((at) => {
  writeRequest(at, 0, [], dice.pick([0, 24, 2 ** 15]));
  return REQUEST.words;
});
const [status] = await once(child, "exit");
child.stdio[3].destroy();
console.log(JSON.stringify({ ...results, status }));
