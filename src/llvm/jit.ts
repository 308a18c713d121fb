/** Loads relocatable objects into this process with ORC, and unloads them. */
import koffi from "koffi";
import { InternalError, present } from "../support/errors.js";
import { findHost } from "../support/host.js";
import { api } from "./api.js";
import { bind, type Handle, Out, takeMessage } from "./bind.js";
import { initialiseBackEnd } from "./machine.js";

const orc = bind({
  OrcCreateLLJIT: ["Error?", "bytes", "JitBuilder?"],
  OrcLLJITGetExecutionSession: ["Session", "Jit"],
  OrcLLJITAddObjectFileWithRT: ["Error?", "Jit", "Tracker", "Buffer"],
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
});

const [STATIC_LOOKUP, ALL_SYMBOLS, REQUIRED_SYMBOL] = [0, 1n, 0n];

function check(error: Handle<"Error"> | undefined): void {
  if (!error) return;
  throw new InternalError(`cannot load the code: ${takeMessage(api.GetErrorMessage(error), api.DisposeErrorMessage)}`);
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

  constructor() {
    initialiseBackEnd(findHost().backEnd);
    const out = new Out();
    check(orc.OrcCreateLLJIT(out.bytes, undefined));
    this.#handle = out.handle();
    this.#session = orc.OrcLLJITGetExecutionSession(this.#handle);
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
    try {
      check(orc.OrcLLJITAddObjectFileWithRT(this.#handle, tracker, copyToBuffer(object)));
      return { address: this.#lookUp(library, symbol), unload };
    } catch (error) {
      unload();
      throw error;
    }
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
    check(error);
    return address;
  }
}

function copyToBuffer(object: Uint8Array): Handle<"Buffer"> {
  return api.CreateMemoryBufferWithMemoryRangeCopy(object, object.length, "kernel");
}

export interface LoadedObject {
  /** Of the symbol that was asked for. */
  address: number;
  /** To be called once, when none of the object's code is running. */
  unload(): void;
}

let jit: Jit | undefined;

/** Loading LLVM and making the JIT take a while, which a caller can hide behind the compiler's work. */
export function startJit(): void {
  jit ??= new Jit();
}

export function loadObject(object: Uint8Array, symbol: string): LoadedObject {
  startJit();
  return present(jit).load(object, symbol);
}

/** Where a symbol stands in its section. */
export function findSymbolOffset(object: Uint8Array, name: string): number {
  const buffer = copyToBuffer(object);
  const binary = present(orc.CreateBinary(buffer, undefined, new Out().bytes), "an object that was loaded before");
  const symbols = orc.ObjectFileCopySymbolIterator(binary);
  let offset: number | undefined;
  for (; !orc.ObjectFileIsSymbolIteratorAtEnd(binary, symbols); orc.MoveToNextSymbol(symbols)) {
    if (orc.GetSymbolName(symbols) === name) offset = orc.GetSymbolAddress(symbols);
  }
  orc.DisposeSymbolIterator(symbols);
  orc.DisposeBinary(binary);
  api.DisposeMemoryBuffer(buffer);
  return present(offset, `the symbol ${name}`);
}
