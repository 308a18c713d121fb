/**
 * Runs the PTX that the mock driver is asked to launch, slowly and one block at a time. In each warp, the threads that
 * are earliest in the text run first. An access that is misaligned or outside every allocation is a fault.
 */
import assert from "node:assert/strict";
import { fstatSync, readSync, writeSync } from "node:fs";
import koffi from "koffi";
import { bitsOf, decode, encode, OPERATIONS, typesOf } from "./instructions.js";

/** Where each kind of memory stands among generic addresses. */
const WINDOWS = { shared: 1n << 32n, local: 2n << 32n, param: 3n << 32n, module: 6n << 32n, device: 7n << 32n };
const SPACES = ["shared", "local", "param"];

const mmap = koffi.load(null).func("void *mmap(void *, size_t, int, int, int, long)");
const { size } = fstatSync(3);
const device = Buffer.from(koffi.view(mmap(null, size, 3, 1, 3, 0), size));

class Fault extends Error {}

const immediate = (text) => BigInt(text.replace(/^0[fd]/, "0x").replace(/U$/, ""));

/** Lays out the variables, and gives each one's address in its own space. */
function declare(ptx, { parameters, dynamicBytes }) {
  const memory = { shared: Buffer.alloc(0), local: Buffer.alloc(0), param: Buffer.alloc(0), module: Buffer.alloc(0) };
  const symbols = {};
  const add = (space, name, bytes, align = 1) => {
    const step = Math.max(128, align);
    const start = Math.ceil(memory[space].length / step) * step;
    symbols[name] = BigInt(start) + (space === "module" ? WINDOWS.module : 0n);
    memory[space] = Buffer.concat([memory[space], Buffer.alloc(start - memory[space].length), bytes]);
  };
  const values = parameters.split(" ");
  for (const [, name] of ptx.matchAll(/^\t\.param .* ([\w$]+)/gm))
    add("param", name, Buffer.from(values.shift(), "hex"));
  const variable =
    /^\s*(?:\.\w+ )?\.(global|shared|local) \.align (\d+) \.(\w+)\s+([\w$]+)(?:\[(\d*)\])?(?: = \{?(.*?)\}?)?;/gm;
  for (const [, space, align, type, name, length = "1", given] of ptx.matchAll(variable)) {
    const width = bitsOf(type) / 8;
    const bytes = Buffer.alloc(length === "" ? dynamicBytes : length * width, space === "global" ? 0 : 0xcd);
    for (const [index, text] of (given?.split(", ") ?? []).entries()) {
      const terms = text.replace(/generic|[()]/g, "").split("+");
      store(
        bytes,
        index * width,
        width,
        terms.reduce((total, term) => total + (symbols[term] ?? immediate(term)), 0n),
      );
    }
    add(space === "global" ? "module" : space, name, bytes, Number(align));
  }
  return { memory, symbols };
}

function parse(ptx) {
  const body = ptx
    .slice(ptx.indexOf("\n{"), ptx.lastIndexOf("\n}"))
    .replace(/\/\/.*|\t\.loc.*|(?<=^\s*)\{|\}(?=\s*$)/gm, "");
  const [code, labels] = [[], {}];
  for (const statement of body.split(/;|(?<=:)/).map((text) => text.trim())) {
    if (statement.endsWith(":")) labels[statement.slice(0, -1)] = code.length;
    if (statement.startsWith(".branchtargets")) labels[Object.keys(labels).at(-1)] = statement.match(/\$\w+/g);
    const [, not, guard, opcode, rest] = /^(?:@(!?)(\S+) )?([a-z]\S*)\s*(.*)$/s.exec(statement) ?? [];
    if (!opcode) continue;
    const [name, ...parts] = opcode.split(".");
    const types = parts.filter((part) => /^([subf]\d+|pred)$/.test(part));
    const operands = (rest.match(/\{.*?\}|[^,\s]+/g) ?? []).map((text) =>
      text[0] === "{" ? text.match(/[^{},\s]+/g) : text,
    );
    const [type = "u32", space] = [types.at(-1), parts.find((part) => SPACES.includes(part))];
    code.push({ name, modifiers: parts, types, type, width: BigInt(bitsOf(type)), space, operands, guard, not });
  }
  return { code, labels };
}

function store(bytes, at, width, value) {
  if (width === 8) bytes.writeBigUInt64LE(BigInt.asUintN(64, value), at);
  else bytes.writeUIntLE(Number(BigInt.asUintN(8 * width, value)), at, width);
}
const load = (bytes, at, width) => (width === 8 ? bytes.readBigUInt64LE(at) : BigInt(bytes.readUIntLE(at, width)));

function runBlock(launch, { code, labels }, { memory, symbols }, group) {
  const shared = Buffer.from(memory.shared);
  const [columns, rows, slices] = launch.block;
  const threads = Array.from({ length: columns * rows * slices }, (_, id) => {
    const place = [id % columns, Math.floor(id / columns) % rows, Math.floor(id / columns / rows)];
    const registers = { "%laneid": BigInt(id % 32), "%warpid": BigInt(id >> 5), "%smid": 0n };
    for (const [axis, letter] of [..."xyz"].entries()) {
      Object.assign(registers, { [`%tid.${letter}`]: BigInt(place[axis]), [`%ctaid.${letter}`]: BigInt(group[axis]) });
    }
    return { pc: 0, bit: 1n << BigInt(id % 32), registers, local: Buffer.from(memory.local), state: "running" };
  });

  const read = ({ registers }, text) => {
    if (text === "%clock64" || text === "%globaltimer") return process.hrtime.bigint();
    return registers[text] ?? symbols[text] ?? (/^[-\d]/.test(text) ? immediate(text) : 0xdeadn);
  };
  const locate = (thread, { space }, text, bytes) => {
    const terms = text.slice(1, -1).split("+");
    const address = BigInt.asUintN(
      64,
      terms.reduce((total, term) => total + read(thread, term), WINDOWS[space] ?? 0n),
    );
    const window = Object.keys(WINDOWS).findLast((name) => address >= WINDOWS[name]);
    const [buffer, at] = [
      { ...memory, shared, local: thread.local, device }[window],
      Number(address - (WINDOWS[window] ?? 0n)),
    ];
    const isInside =
      window === "device"
        ? launch.blocks.some(([start, end]) => address >= start && Number(address) + bytes <= end)
        : at + bytes <= buffer?.length;
    if (!isInside || at % bytes !== 0) throw new Fault(`${text} is 0x${address.toString(16)}`);
    return [buffer, at];
  };

  const step = (thread, instruction, active, warp) => {
    const { name, modifiers, type, operands, width } = instruction;
    const [target, first, second] = operands;
    const [value, bytes] = [(text) => read(thread, text), Number(width) / 8];
    if (name === "bra") thread.pc = labels[target];
    else if (name === "brx") thread.pc = labels[labels[first][value(target)]];
    else if (name === "ret" || name === "exit") thread.state = "done";
    else if (name === "bar" && modifiers[0] === "sync") thread.state = "waiting";
    else if (name === "ld" || name === "st") {
      const [registers, address] = name === "ld" ? [[target].flat(), first] : [[first].flat(), target];
      const [buffer, at] = locate(thread, instruction, address, bytes * registers.length);
      for (const [index, register] of registers.entries()) {
        if (name === "st") store(buffer, at + index * bytes, bytes, value(register));
        else thread.registers[register] = decode(load(buffer, at + index * bytes, bytes), type.replace("f", "b"));
      }
    } else if (name === "atom") {
      const [buffer, at] = locate(thread, instruction, first, bytes);
      const old = load(buffer, at, bytes);
      const inputs = [old, ...operands.slice(2).map(value)].map((bits) => decode(bits, type));
      store(buffer, at, bytes, encode(OPERATIONS[modifiers.at(-2)](...inputs), type));
      return old;
    } else if (name === "mov") {
      const [targets, sources] = [[target].flat(), [first].flat()];
      const [from, to] = [width / BigInt(sources.length), width / BigInt(targets.length)];
      const bits = sources.reduce(
        (all, text, index) => all | (BigInt.asUintN(Number(from), value(text)) << (from * BigInt(index))),
        0n,
      );
      for (const [index, register] of targets.entries())
        thread.registers[register] = BigInt.asUintN(Number(to), bits >> (to * BigInt(index)));
    } else if (name === "cvta")
      return value(first) + (WINDOWS[instruction.space] ?? 0n) * (modifiers[0] === "to" ? -1n : 1n);
    else if (name === "isspacep") return BigInt(value(first) >> 32n === WINDOWS[instruction.space] >> 32n);
    else if (name === "activemask") return active.reduce((mask, { bit }) => mask | bit, 0n);
    else if (name === "vote") return active.reduce((mask, other) => mask | (read(other, first) * other.bit), 0n);
    else if (name === "shfl") {
      const source = warp[Number(value(second) & 31n)];
      return active.includes(source) && value(operands[4]) & source.bit ? read(source, first) : 0xdeadn;
    } else if (name === "addc" || name === "subc" || modifiers[0] === "cc") {
      const [a, b] = [first, second].map((text) => BigInt.asUintN(Number(width), value(text)));
      const exact = OPERATIONS[name.slice(0, 3)](a, b + (name.endsWith("c") ? thread.carry : 0n));
      thread.carry = (exact >> width) & 1n;
      return decode(exact, type);
    } else if (name !== "fence" && name !== "bar") {
      assert.ok(OPERATIONS[name], `the simulator does not know ${name}`);
      const [result, ...types] = typesOf(instruction);
      const inputs = operands.slice(1).map((text, index) => decode(value(text), types[index]));
      return encode(OPERATIONS[name](...inputs, instruction), result);
    }
    return undefined;
  };

  /** A thread at a `.sync` instruction of a warp waits for the others in its mask. */
  const mayGo = (thread, warp) => {
    const { name, modifiers, operands } = code[thread.pc];
    if (name !== "shfl" && name !== "vote" && modifiers[0] !== "warp") return true;
    const mask = read(thread, operands.at(-1));
    assert.ok(mask & thread.bit, "a thread is in its own mask");
    return warp.every((other) => !(mask & other.bit) || other.state === "done" || other.pc === thread.pc);
  };

  while (threads.some(({ state }) => state !== "done")) {
    for (let start = 0; start < threads.length; start += 32) {
      const warp = threads.slice(start, start + 32);
      while (warp.some(({ state }) => state === "running")) {
        const ready = warp.filter((thread) => thread.state === "running" && mayGo(thread, warp));
        assert.ok(ready.length > 0, "a warp does not deadlock");
        const pc = Math.min(...ready.map((thread) => thread.pc));
        const instruction = code[pc];
        const here = ready.filter((thread) => thread.pc === pc);
        for (const thread of here) thread.pc++;
        const active = here.filter(
          (thread) => !instruction.guard || Boolean(read(thread, instruction.guard)) !== Boolean(instruction.not),
        );
        const results = active.map((thread) => step(thread, instruction, active, warp));
        for (const [index, { registers }] of active.entries()) {
          if (results[index] !== undefined) registers[instruction.operands[0]] = results[index];
        }
      }
    }
    for (const thread of threads) if (thread.state === "waiting") thread.state = "running";
  }
}

function run(launch, ptx) {
  const required = /\.reqntid (.*)/.exec(ptx)?.[1];
  if (required) assert.equal(launch.block.join(", "), required);
  const [program, variables, [columns, rows, slices]] = [parse(ptx), declare(ptx, launch), launch.grid];
  for (let z = 0; z < slices; z++) {
    for (let y = 0; y < rows; y++) for (let x = 0; x < columns; x++) runBlock(launch, program, variables, [x, y, z]);
  }
}

const chunk = Buffer.alloc(2 ** 16);
for (let pending = "", length = readSync(0, chunk); length > 0; length = readSync(0, chunk)) {
  const requests = (pending + chunk.toString("latin1", 0, length)).split("\0");
  pending = requests.pop();
  for (const request of requests) {
    try {
      run(JSON.parse(request.slice(0, request.indexOf("\n"))), request);
      writeSync(1, Buffer.of(0));
    } catch (error) {
      console.error(error instanceof Fault ? `simulated fault: ${error.message}` : error);
      writeSync(1, Buffer.of(1));
    }
  }
}
