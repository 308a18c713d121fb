/** Loads relocatable objects into this process with ORC, and unloads them. */

import koffi from "koffi";
import { InternalError, present } from "../support/errors.js";
import { findHost } from "../support/host.js";
import { atWorkerExit } from "../support/node-addon.js";
import { findToolchain } from "../support/toolchain.js";
import { api } from "./api.js";
import { initialiseBackEnd } from "./back-ends.js";
import { bind, type Handle, Out, readBytes, takeMessage } from "./bind.js";

const orc = bind({
  OrcCreateLLJIT: ["Error?", "bytes", "JitBuilder?"],
  OrcLLJITGetExecutionSession: ["Session", "Jit"],
  OrcLLJITAddObjectFileWithRT: ["Error?", "Jit", "Tracker", "Buffer"],
  OrcLLJITGetObjTransformLayer: ["TransformLayer", "Jit"],
  OrcObjectTransformLayerSetTransform: ["void", "TransformLayer", "uint64", "address"],
  OrcExecutionSessionSetErrorReporter: ["void", "Session", "uint64", "address"],
  OrcLLJITEnableDebugSupport: ["Error?", "Jit"],
  OrcLLJITMangleAndIntern: ["Symbol", "Jit", "string"],
  OrcExecutionSessionCreateJITDylib: ["Error?", "Session", "bytes", "string"],
  OrcExecutionSessionLookup: ["void", "Session", "int", "bytes", "size", "bytes", "size", "uint64", "address"],
  OrcCreateDynamicLibrarySearchGeneratorForProcess: ["Error?", "bytes", "int", "address", "address"],
  OrcJITDylibAddGenerator: ["void", "Dylib", "Generator"],
  OrcJITDylibCreateResourceTracker: ["Tracker", "Dylib"],
  OrcResourceTrackerRemove: ["Error?", "Tracker"],
  OrcReleaseResourceTracker: ["void", "Tracker"],
  OrcExecutionSessionGetSymbolStringPool: ["SymbolPool", "Session"],
  OrcSymbolStringPoolClearDeadEntries: ["void", "SymbolPool"],

  CreateBinary: ["Binary?", "Buffer", "Context?", "bytes"],
  DisposeBinary: ["void", "Binary"],
  ObjectFileCopySymbolIterator: ["Symbols", "Binary"],
  ObjectFileIsSymbolIteratorAtEnd: ["bool", "Binary", "Symbols"],
  MoveToNextSymbol: ["void", "Symbols"],
  DisposeSymbolIterator: ["void", "Symbols"],
  GetSymbolName: ["string", "Symbols"],
  GetSymbolAddress: ["size", "Symbols"],
  GetSymbolSize: ["size", "Symbols"],
});

const [STATIC_LOOKUP, ALL_SYMBOLS, REQUIRED_SYMBOL] = [0, 1n, 0n];

const takeError = (error: Handle<"Error">) => takeMessage(api.GetErrorMessage(error), api.DisposeErrorMessage);

function check(error: Handle<"Error"> | undefined, reason?: string): void {
  if (error) throw new InternalError(["cannot load the code", takeError(error), reason ?? []].flat().join(": "));
}

class Jit {
  readonly #handle: Handle<"Jit">;
  readonly #session: Handle<"Session">;
  /** Each object has a library to itself, so names never clash. The C API cannot remove one, so they are reused. */
  readonly #emptyLibraries: Handle<"Dylib">[] = [];
  #libraryCount = 0;
  #found: { error: Handle<"Error"> | undefined; address: number } | undefined;
  /** A JIT without compile threads calls this before the lookup returns. */
  readonly #onFound = koffi.register(
    (error: Handle<"Error">, pairs: number) => {
      this.#found = { error, address: error ? 0 : Number(koffi.decode.uint64(BigInt(pairs + 8))) };
    },
    koffi.pointer(koffi.proto("void", ["uintptr_t", "uintptr_t", "size_t", "uintptr_t"])),
  );

  /** Why the linker failed, which it would otherwise print. */
  #linkError: string | undefined;
  readonly #onLinkError = koffi.register(
    (_context: number, error: Handle<"Error">) => {
      this.#linkError = takeError(error);
    },
    koffi.pointer(koffi.proto("void", ["uintptr_t", "uintptr_t"])),
  );
  #linked: Uint8Array | undefined;
  /** The last stop before the linker, which gets the object unchanged. */
  readonly #onObject = koffi.register(
    (_context: number, slot: number) => {
      const buffer = Number(koffi.decode.uint64(BigInt(slot))) as Handle<"Buffer">;
      this.#linked = readBytes(api.GetBufferStart(buffer), api.GetBufferSize(buffer));
      return 0;
    },
    koffi.pointer(koffi.proto("uintptr_t", ["uintptr_t", "uintptr_t"])),
  );

  constructor(tellsDebugger: boolean) {
    initialiseBackEnd(findHost().backEnd);
    const out = new Out();
    check(orc.OrcCreateLLJIT(out.bytes, undefined));
    this.#handle = out.handle();
    atWorkerExit(() => findToolchain().libLLVM, "LLVMOrcDisposeLLJIT", this.#handle);
    this.#session = orc.OrcLLJITGetExecutionSession(this.#handle);
    orc.OrcObjectTransformLayerSetTransform(orc.OrcLLJITGetObjTransformLayer(this.#handle), this.#onObject, 0);
    orc.OrcExecutionSessionSetErrorReporter(this.#session, this.#onLinkError, 0);
    if (tellsDebugger) check(orc.OrcLLJITEnableDebugSupport(this.#handle));
  }

  load(object: Uint8Array, symbol: string): LoadedObject {
    const library = this.#emptyLibraries.pop() ?? this.#createLibrary();
    const tracker = orc.OrcJITDylibCreateResourceTracker(library);
    const unload = () => {
      check(orc.OrcResourceTrackerRemove(tracker));
      orc.OrcReleaseResourceTracker(tracker);
      orc.OrcSymbolStringPoolClearDeadEntries(orc.OrcExecutionSessionGetSymbolStringPool(this.#session));
      this.#emptyLibraries.push(library);
    };
    this.#linked = this.#linkError = undefined;
    try {
      check(orc.OrcLLJITAddObjectFileWithRT(this.#handle, tracker, copyToBuffer(object)));
      const address = this.#lookUp(library, symbol);
      return { address, unload, linked: present<Uint8Array>(this.#linked, "the linker's input") };
    } catch (error) {
      unload();
      throw error;
    }
  }

  /** What the linker was last given, even if it could not link it. */
  get lastLinked(): Uint8Array | undefined {
    return this.#linked;
  }

  #createLibrary(): Handle<"Dylib"> {
    const out = new Out();
    check(orc.OrcExecutionSessionCreateJITDylib(this.#session, out.bytes, `object${this.#libraryCount++}`));
    const library = out.handle<Handle<"Dylib">>();
    check(orc.OrcCreateDynamicLibrarySearchGeneratorForProcess(out.bytes, 0, 0, 0));
    orc.OrcJITDylibAddGenerator(library, out.handle());
    return library;
  }

  #lookUp(library: Handle<"Dylib">, name: string): number {
    // The lookup takes over this reference to the name.
    const symbol = orc.OrcLLJITMangleAndIntern(this.#handle, name);
    const order = BigUint64Array.of(BigInt(library), ALL_SYMBOLS);
    const symbols = BigUint64Array.of(BigInt(symbol), REQUIRED_SYMBOL);
    orc.OrcExecutionSessionLookup(this.#session, STATIC_LOOKUP, order, 1, symbols, 1, this.#onFound, 0);
    const { error, address } = present(this.#found, "the lookup's result");
    this.#found = undefined;
    check(error, this.#linkError);
    return address;
  }
}

function copyToBuffer(object: Uint8Array): Handle<"Buffer"> {
  return api.CreateMemoryBufferWithMemoryRangeCopy(object, object.length, "kernel");
}

export interface LoadedObject {
  /** Of the symbol that was asked for. */
  address: number;
  /** The very bytes that the linker was given. */
  linked: Uint8Array;
  /** To be called once, when none of the object's code is running. */
  unload(): void;
}

let jit: Jit | undefined;
/** A debugger is told of each object of this one, which costs time and memory. */
let debuggedJit: Jit | undefined;

/** Loading LLVM and making the JIT take a while, which a caller can hide behind the compiler's work. */
export function startJit(): void {
  jit ??= new Jit(false);
}

export function loadObject(object: Uint8Array, symbol: string, { debug = false } = {}): LoadedObject {
  if (debug) {
    debuggedJit ??= new Jit(true);
    return debuggedJit.load(object, symbol);
  }
  startJit();
  return present(jit).load(object, symbol);
}

/** Gives the bytes that reach the linker, of an object that is not to run and may name symbols that are not there. */
export function passThroughJit(object: Uint8Array, symbol: string): Uint8Array {
  try {
    loadObject(object, symbol).unload();
  } catch (error) {
    if (!jit?.lastLinked) throw error;
  }
  return present(jit?.lastLinked);
}

/** Where a symbol stands in its section, and its size. */
export function findSymbol(object: Uint8Array, name: string): { offset: number; size: number } {
  const buffer = copyToBuffer(object);
  const binary = present(orc.CreateBinary(buffer, undefined, new Out().bytes), "an object that was loaded before");
  const symbols = orc.ObjectFileCopySymbolIterator(binary);
  let found: { offset: number; size: number } | undefined;
  for (; !orc.ObjectFileIsSymbolIteratorAtEnd(binary, symbols); orc.MoveToNextSymbol(symbols)) {
    if (orc.GetSymbolName(symbols) !== name) continue;
    found = { offset: orc.GetSymbolAddress(symbols), size: orc.GetSymbolSize(symbols) };
  }
  orc.DisposeSymbolIterator(symbols);
  orc.DisposeBinary(binary);
  api.DisposeMemoryBuffer(buffer);
  return present(found, `the symbol ${name}`);
}
