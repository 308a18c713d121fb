/**
 * Programs. A compiled object or a library is only its checked source: linking compiles all the sources together, so
 * every program can be specialised and shown alike.
 */
import { resolve } from "node:path";
import { decodeProgramBinary, encodeProgramBinary, type ProgramBinary } from "../../compiler/service/program-binary.js";
import type { ProgramRequest } from "../../opencl/artifact.js";
import { translateBuildOptions } from "../../opencl/build-options.js";
import { type Program, startProgram } from "../../runtime/program.js";
import { CompileError, GlassclError, InputError } from "../../support/errors.js";
import { contentKey } from "../../support/folders.js";
import { counted, creator, type Entries, object, objects, procedure, text, uint, userData, word } from "../entry.js";
import type { Channel } from "../link/channel.js";
import { ClObject } from "../objects.js";
import { first, handles, type Question, query, uints, words } from "../query.js";
import { session } from "../session.js";
import { demand, Refusal, refuse, STATUS, type StatusName } from "../status.js";
import { type Context, context, demandCallbackForData, devices } from "./context.js";
import { Device } from "./platform.js";

const BUILD_STATUS = { success: 0, none: -1, error: -2 };
const BINARY_TYPE = { none: 0, object: 1, library: 2, executable: 4 };

export class ClProgram extends ClObject {
  static readonly invalid = "INVALID_PROGRAM";
  status = BUILD_STATUS.none;
  options = "";
  log = "";
  built: Program | undefined;
  kernelCount = 0;
  #encoded: Uint8Array | undefined;

  /** A program has a source or a binary, unless it comes from a link. */
  constructor(
    readonly context: Context,
    readonly source?: string,
    readonly loaded?: ProgramBinary,
  ) {
    super();
    this.life.dependOn(context.life);
  }

  get binary(): ProgramBinary | undefined {
    return this.built ?? this.loaded;
  }

  get binaryType(): number {
    const request = this.binary?.request;
    if (!request) return BINARY_TYPE.none;
    return !request.syntaxOnly ? BINARY_TYPE.executable : request.linkWith ? BINARY_TYPE.library : BINARY_TYPE.object;
  }

  get encoded(): Uint8Array {
    this.#encoded ??= this.binary ? encodeProgramBinary(this.binary) : new Uint8Array();
    return this.#encoded;
  }

  /** A program that was loaded from an executable binary needs no build. */
  get executable(): Program {
    if (this.status === BUILD_STATUS.none && this.loaded && !this.loaded.request.syntaxOnly)
      this.build(this.loaded, "");
    demand(this.built && !this.built.request.syntaxOnly, "INVALID_PROGRAM_EXECUTABLE");
    return this.built;
  }

  /** Says whether it worked. */
  build(binary: ProgramBinary, options: string): boolean {
    demand(this.kernelCount === 0, "INVALID_OPERATION");
    this.destroy();
    this.options = options;
    const start = performance.now();
    try {
      this.built = startProgram(binary, {
        ...session.options,
        device: this.context.devices[0]?.description.kind,
      }).wait();
      this.built.print = (output) => session.host.hands.print(output);
      this.log = this.built.log;
    } catch (error) {
      if (!(error instanceof GlassclError)) throw error;
      if (!(error instanceof CompileError)) this.context.report(error.message);
      this.log = error.message;
    }
    this.status = this.built ? BUILD_STATUS.success : BUILD_STATUS.error;
    const seconds = (performance.now() - start) / 1000;
    session.observer.build?.({ request: binary.request, program: this.built, log: this.log, seconds });
    return this.built !== undefined;
  }

  override destroy(): void {
    this.built?.dispose();
    this.built = undefined;
    this.#encoded = undefined;
  }
}

/** The source has no file, so it is named after its text, and keeps that name from one run to the next. */
function requestFor(source: string, options: string, call: Channel): ProgramRequest {
  const file = `program-${contentKey([source]).slice(0, 8)}.cl`;
  return { source, file, directory: call.currentFolder(), options: `${options} ${session.options.options}`.trim() };
}

function areValidOptions(options: string): boolean {
  try {
    translateBuildOptions(options, "/");
    return true;
  } catch (error) {
    if (error instanceof CompileError) return false;
    throw error;
  }
}

/** Builds are over before their calls return, so the callback runs on the caller's own thread. */
function conclude(call: Channel, target: ClProgram, [callback, data]: [number, bigint], failure?: StatusName): void {
  if (callback) call.ask(callback, target.handle, data);
  if (failure) throw new Refusal(failure, target.handle);
}

function decodeBinary(bytes: Uint8Array): ProgramBinary | undefined {
  try {
    return decodeProgramBinary(bytes);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function readHeaders(call: Channel, directory: string, headers: ClProgram[], names: number): Record<string, string> {
  demand((headers.length === 0) === (names === 0), "INVALID_VALUE");
  const entries = call.readWords(names, headers.length).map((name, index) => {
    const source = headers[index]?.source;
    demand(name && source !== undefined, "INVALID_VALUE");
    return [resolve(directory, call.readString(name).toString()), source];
  });
  // Of two headers with one name, the first counts.
  return Object.fromEntries(entries.reverse());
}

function link(inputs: ClProgram[], options: string): ProgramRequest {
  const given = options.split(/\s+/);
  const isLibrary = given.includes("-create-library");
  const rest = given.filter(
    (option) => option !== "-create-library" && !(isLibrary && option === "-enable-link-options"),
  );
  demand(areValidOptions(rest.join(" ")), "INVALID_LINKER_OPTIONS");
  const [main, ...linkWith] = inputs.flatMap(({ binary }) => {
    demand(binary?.request.syntaxOnly, "INVALID_OPERATION");
    const { syntaxOnly: _, linkWith: others = [], ...unit } = binary.request;
    return [unit, ...others];
  });
  demand(main, "INVALID_VALUE");
  return { ...main, linkWith, syntaxOnly: isLibrary };
}

/** The host gives an array of pointers to fill, and gets the same array back. */
function writeBinaries({ target, question: { call, address, room } }: { target: ClProgram; question: Question }) {
  const { length } = target.context.devices;
  const pointers = address !== 0 && room >= 8 * length ? call.readWords(address, length) : Array(length).fill(0);
  for (const pointer of pointers) call.write(pointer, target.encoded);
  return words(...pointers);
}

export const program = object(ClProgram);
const programs = objects(ClProgram, "INVALID_VALUE");
const kernelNames = ({ executable }: ClProgram) => executable.kernels.map(({ name }) => name);

export const PROGRAM_ENTRIES: Entries = {
  clCreateProgramWithSource: creator([context, uint, word, word], ([owner, count, strings, lengthList], call) => {
    demand(count > 0 && strings, "INVALID_VALUE");
    const lengths = lengthList ? call.readWords(lengthList, count) : [];
    const parts = call.readWords(strings, count).map((address, index) => {
      demand(address, "INVALID_VALUE");
      const length = lengths[index];
      // Many hosts count the terminator in the length.
      return length ? call.read(address, length).filter(Boolean) : call.readString(address);
    });
    return new ClProgram(owner, Buffer.concat(parts).toString());
  }),
  clCreateProgramWithBinary: creator([context, uint, devices, word, word, word], (values, call) => {
    const [owner, count, , lengthList, binaryList, statusList] = values;
    demand(count > 0 && lengthList && binaryList, "INVALID_VALUE");
    const lengths = call.readWords(lengthList, count);
    const results = call.readWords(binaryList, count).map((address, index): ProgramBinary | StatusName => {
      const length = lengths[index];
      return address && length ? (decodeBinary(call.read(address, length)) ?? "INVALID_BINARY") : "INVALID_VALUE";
    });
    call.write(statusList, uints(...results.map((result) => STATUS[typeof result === "string" ? result : "SUCCESS"])));
    const [binary] = results.map((result) => (typeof result === "string" ? refuse(result) : result));
    return new ClProgram(owner, undefined, binary);
  }),
  clCreateProgramWithBuiltInKernels: creator([context, uint, devices, word], () => refuse("INVALID_VALUE")),
  ...counted("Program", ClProgram),

  clBuildProgram: procedure(
    [program, uint, devices, text, word, userData],
    ([target, , , options = "", ...notice], call) => {
      demandCallbackForData(...notice);
      const { source, loaded } = target;
      let binary = source === undefined ? loaded : { request: requestFor(source, options, call) };
      demand(binary, "INVALID_OPERATION");
      if (binary.request.syntaxOnly) binary = { request: { ...binary.request, syntaxOnly: false } };
      if (target.build(binary, options)) conclude(call, target, notice);
      else conclude(call, target, notice, areValidOptions(options) ? "BUILD_PROGRAM_FAILURE" : "INVALID_BUILD_OPTIONS");
    },
  ),
  clCompileProgram: procedure([program, uint, devices, text, uint, programs, word, word, userData], (values, call) => {
    const [target, , , options = "", , headerPrograms, names, ...notice] = values;
    demandCallbackForData(...notice);
    demand(target.source !== undefined, "INVALID_OPERATION");
    const request = requestFor(target.source, options, call);
    const headers = readHeaders(call, request.directory, headerPrograms, names);
    if (target.build({ request: { ...request, headers, syntaxOnly: true } }, options)) conclude(call, target, notice);
    else
      conclude(call, target, notice, areValidOptions(options) ? "COMPILE_PROGRAM_FAILURE" : "INVALID_COMPILER_OPTIONS");
  }),
  clLinkProgram: creator([context, uint, devices, text, uint, programs, word, userData], (values, call) => {
    const [owner, , , options = "", , inputs, ...notice] = values;
    demandCallbackForData(...notice);
    const request = link(inputs, options);
    const linked = new ClProgram(owner);
    conclude(call, linked, notice, linked.build({ request }, options) ? undefined : "LINK_PROGRAM_FAILURE");
    return linked;
  }),

  clGetProgramInfo: query([program], ([target], question) => ({ target, question }), {
    REFERENCE_COUNT: [0x1160, ({ target }) => target.references],
    CONTEXT: [0x1161, ({ target }) => handles(target.context)],
    NUM_DEVICES: [0x1162, ({ target }) => target.context.devices.length],
    DEVICES: [0x1163, ({ target }) => handles(...target.context.devices)],
    SOURCE: [0x1164, ({ target }) => target.source ?? ""],
    BINARY_SIZES: [0x1165, ({ target }) => words(...target.context.devices.map(() => target.encoded.length))],
    BINARIES: [0x1166, writeBinaries],
    NUM_KERNELS: [0x1167, ({ target }) => words(kernelNames(target).length)],
    KERNEL_NAMES: [0x1168, ({ target }) => kernelNames(target).join(";")],
    IL: [0x1169, words()],
    SCOPE_GLOBAL_CTORS_PRESENT: [0x116a, false],
    SCOPE_GLOBAL_DTORS_PRESENT: [0x116b, false],
  }),
  clGetProgramBuildInfo: query([program, object(Device)], first, {
    STATUS: [0x1181, ({ status }) => status],
    OPTIONS: [0x1182, ({ options }) => options],
    LOG: [0x1183, ({ log }) => log],
    BINARY_TYPE: [0x1184, ({ binaryType }) => binaryType],
    GLOBAL_VARIABLE_TOTAL_SIZE: [0x1185, ({ built }) => words(built?.variables?.byteLength ?? 0)],
  }),
};
