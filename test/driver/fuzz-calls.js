// A host that makes COUNT calls, many with spoilt arguments, and prints how many gave each status.
import koffi from "koffi";
import { Dice } from "../../dist/tools/fuzz/generator/dice.js";
import { attempt, build, cl, device, info, out, platform, setArguments, words } from "../support/opencl-host.js";
import { CALLS } from "./calls.js";
import { oddNumber, smallNumber } from "./odd-numbers.js";

const [seed, count] = process.argv.slice(2).map(Number);
const dice = new Dice(String(seed));
const SOURCE = `kernel void f(global int* data, int value, local int* spare, read_only image2d_t image, sampler_t sampler) {
  if (data) *data = value;
}`;
const RELEASES = {
  event: "Event",
  gate: "Event",
  kernel: "Kernel",
  text: "Program",
  program: "Program",
  sampler: "Sampler",
  pipe: "MemObject",
  image: "MemObject",
  buffer: "MemObject",
  queue: "CommandQueue",
  context: "Context",
};
const MAY_WAIT = /Finish|WaitFor|Read|Write|Map|Memcpy/;

/** Lists and results are followed by zeros enough for any count that is not refused. */
const [memory, lists, results] = [new Uint8Array(2 ** 28), new BigUint64Array(2 ** 21), new BigUint64Array(2 ** 12)];
const cString = (text) => Buffer.from(text.padEnd(2 ** 17, "\0"));
const firstProgram = build(cl.CreateContext(null, 1, [device]), SOURCE);
const binaryBytes = info("GetProgramInfo", firstProgram, 0x1165).readBigUInt64LE();
const binary = Buffer.alloc(2 ** 20);
cl.GetProgramInfo(firstProgram, 0x1166, 8, words(binary));
const POINTERS = {
  "*": [memory],
  "&": [results],
  binary: [binary, memory],
  source: [SOURCE, "", "\u00ff kernel"].map(cString),
  options: ["", "-cl-kernel-arg-info", "-create-library", '"', "-I"].map(cString),
  name: ["f", "", "clIcdGetPlatformIDsKHR"].map(cString),
};

let world;

function openWorld() {
  const context = cl.CreateContext(null, 1, [device]);
  const queue = cl.CreateCommandQueue(context, device, 2);
  const buffer = cl.CreateBuffer(context, 0, 4096);
  const image = cl.CreateImage2D(context, 0, [0x10de000010b5], 8, 8);
  const sampler = cl.CreateSampler(context, 0, 0x1130, 0x1140);
  const program = build(context, SOURCE, "-cl-kernel-arg-info");
  const kernel = setArguments(cl.CreateKernel(program, "f"), buffer, Int32Array.of(1));
  cl.SetKernelArg(kernel, 2, 16, null);
  cl.SetKernelArg(kernel, 3, 8, [image]);
  cl.SetKernelArg(kernel, 4, 8, [sampler]);
  const objects = {
    ...{ platform, device, context, queue, buffer, image, sampler, program, kernel },
    text: cl.CreateProgramWithSource(context, 1, [SOURCE]),
    pipe: cl.CreatePipe(context, 0, 4, 4),
    svm: cl.SVMAlloc(context, 1, 256),
    mapping: cl.EnqueueMapBuffer(queue, buffer, 1, 1, 0, 4),
    event: out((event) => cl.EnqueueMarker(queue, event)),
    gate: cl.CreateUserEvent(context),
  };
  world = Object.fromEntries(Object.entries(objects).map(([kind, handle]) => [kind, [BigInt(handle)]]));
}

function openGates() {
  for (const gate of world.gate) attempt.SetUserEventStatus(gate, dice.pick([0, 0, -1]));
}

function closeWorld() {
  openGates();
  for (const queue of world.queue) attempt.Finish(queue);
  for (const svm of world.svm) for (const context of world.context) attempt.SVMFree(context, svm);
  for (const [kind, name] of Object.entries(RELEASES)) {
    for (const handle of world[kind]) while (attempt[`Release${name}`](handle).status === 0);
  }
}

let listed = 0;

function argumentFor(token, spoils) {
  if (token === "-") return 0n;
  const spoilt = spoils();
  if (token.startsWith("[")) {
    const elements = token.slice(1, -1).split(" ");
    const list = lists.subarray(listed);
    listed += 2 ** 17;
    list.fill(0n, 0, 16).set(elements.map((element) => argumentFor(element, spoils)));
    return spoilt ? 0n : koffi.address(list);
  }
  const word = token.replace(/^~|>.*/g, "");
  const isBounded = token.startsWith("~");
  if (word in POINTERS)
    return spoilt && dice.chance(0.5) ? 0n : koffi.address(spoilt ? dice.pick(POINTERS[word]) : POINTERS[word][0]);
  if (word in world) {
    const handle = dice.pick(world[word === "event" && dice.chance(0.1) ? "gate" : word].slice(0, dice.pick([1, 99])));
    if (!spoilt || isBounded) return handle;
    return dice.chance(0.5) ? oddNumber(dice, handle) : dice.pick(dice.pick(Object.values(world)));
  }
  const [low, high = low] = word === "length" ? [Number(binaryBytes)] : word.split("..").map(Number);
  const value = BigInt(dice.between(low, high));
  return !spoilt ? value : isBounded ? smallNumber(dice) : oddNumber(dice, value);
}

const statuses = {};
const succeeded = new Set();
for (let made = 0; made < count; made++) {
  if (made % 400 === 0) {
    if (world) closeWorld();
    openWorld();
  }
  const [name, ...tokens] = dice.pick(CALLS);
  if (name.startsWith("Release") && dice.chance(0.75)) attempt[name.replace("Release", "Retain")](world[tokens[0]][0]);
  if (MAY_WAIT.test(name)) openGates();
  const odds = dice.pick([0, 0.05, 0.2]);
  listed = 0;
  const values = tokens
    .filter((token) => !token.startsWith(">"))
    .map((token) => argumentFor(token, () => dice.chance(odds)));
  results[0] = 0n;
  const { status, result } = attempt[name](...values);
  statuses[status] = (statuses[status] ?? 0) + 1;
  if (status !== 0) continue;
  succeeded.add(name);
  for (const [place, kind] of tokens.map((token) => token.split(">"))) {
    const handle = place ? results[0] : BigInt(result);
    if (kind && handle) world[kind].push(handle);
  }
}
closeWorld();
console.log(JSON.stringify({ statuses, succeeded: succeeded.size }));
