/** Contexts and modules. Each has one owner, who frees it with `using`; after that, touching it throws. */
import { assert, InputError, InternalError } from "../support/errors.js";
import { api, type Func, type Global, type Metadata, type Type, type Value } from "./api.js";
import { type Handle, Out, readBytes, takeMessage } from "./bind.js";
import { collect } from "./functions.js";
import { forgetAll } from "./memo.js";

/** Something of LLVM's that must be freed exactly once. */
export abstract class Owned<Name extends string> implements Disposable {
  #handle: Handle<Name> | undefined;

  constructor(
    handle: Handle<Name>,
    private readonly free: (handle: Handle<Name>) => void,
  ) {
    this.#handle = handle;
  }

  get handle(): Handle<Name> {
    if (!this.#handle) throw new InternalError(`a ${this.constructor.name} was used after it was freed`);
    return this.#handle;
  }

  /** Hands the ownership to LLVM. */
  release(): Handle<Name> {
    const handle = this.handle;
    this.#handle = undefined;
    return handle;
  }

  [Symbol.dispose](): void {
    if (this.#handle) this.free(this.release());
  }
}

export const copyToBuffer = (bytes: Uint8Array, name: string): Handle<"Buffer"> =>
  api.CreateMemoryBufferWithMemoryRangeCopy(bytes, bytes.length, name);

/** Copies out a memory buffer, and frees it. */
export function takeBuffer(buffer: Handle<"Buffer">): Uint8Array {
  const bytes = readBytes(api.GetBufferStart(buffer), api.GetBufferSize(buffer));
  api.DisposeMemoryBuffer(buffer);
  return bytes;
}

/** Owns types and constants. It must outlive its modules. */
export class Context extends Owned<"Context"> {
  readonly void = api.VoidTypeInContext(this.handle);
  readonly i1 = this.int(1);
  readonly i8 = this.int(8);
  readonly i16 = this.int(16);
  readonly i32 = this.int(32);
  readonly i64 = this.int(64);
  readonly half = api.HalfTypeInContext(this.handle);
  readonly float = api.FloatTypeInContext(this.handle);
  readonly double = api.DoubleTypeInContext(this.handle);
  readonly ptr = this.pointer(0);

  constructor() {
    super(api.ContextCreate(), (handle) => {
      api.ContextDispose(handle);
      forgetAll();
    });
  }

  int(bits: number): Type {
    return api.IntTypeInContext(this.handle, bits);
  }

  pointer(space: number): Type {
    return api.PointerTypeInContext(this.handle, space);
  }

  struct(fields: readonly Type[], packed = false): Type {
    return api.StructTypeInContext(this.handle, fields, fields.length, packed);
  }

  /** The id of a `syncscope`; the empty name is the whole system. */
  syncScope(name: string): number {
    return api.GetSyncScopeID(this.handle, name, Buffer.byteLength(name));
  }

  node(elements: readonly (Metadata | string)[]): Metadata {
    const nodes = elements.map((element) =>
      typeof element === "string" ? api.MDStringInContext2(this.handle, element, Buffer.byteLength(element)) : element,
    );
    return api.MDNodeInContext2(this.handle, nodes, nodes.length);
  }

  /** An array of `i8`, with a zero after the bytes. */
  string(bytes: Uint8Array): Value {
    return api.ConstStringInContext2(this.handle, bytes, bytes.length, false);
  }

  constantStruct(fields: readonly Value[], packed = false): Value {
    return api.ConstStructInContext(this.handle, fields, fields.length, packed);
  }

  createModule(name: string): Module {
    return new Module(this, api.ModuleCreateWithNameInContext(name, this.handle));
  }

  /** Reads textual IR or bitcode. */
  parse(input: string | Uint8Array, name = "input"): Module {
    const bytes = typeof input === "string" ? Buffer.from(input) : input;
    const buffer = copyToBuffer(BYTE_ORDER_MARK.equals(bytes.subarray(0, 3)) ? bytes.subarray(3) : bytes, name);
    const [module, message] = [new Out(), new Out()];
    const failed = api.ParseIRInContext2(this.handle, buffer, module.bytes, message.bytes);
    api.DisposeMemoryBuffer(buffer);
    if (failed) throw new InputError(takeMessage(message.number, api.DisposeMessage).trim());
    return new Module(this, module.handle());
  }

  /** Opens a bitcode file, and reads a function's body only when the linker needs it. */
  openLazily(path: string): Module {
    const [buffer, module, message] = [new Out(), new Out(), new Out()];
    const failed =
      api.CreateMemoryBufferWithContentsOfFile(path, buffer.bytes, message.bytes) ||
      api.GetBitcodeModuleInContext(this.handle, buffer.handle(), module.bytes, message.bytes);
    if (failed) throw new InputError(`${path}: ${takeMessage(message.number, api.DisposeMessage)}`);
    return new Module(this, module.handle());
  }
}

const BYTE_ORDER_MARK = Buffer.from("\uFEFF");
const RETURN_STATUS = 2;

export class Module extends Owned<"Module"> {
  constructor(
    readonly context: Context,
    handle: Handle<"Module">,
  ) {
    super(handle, api.DisposeModule);
  }

  get triple(): string {
    return api.GetTarget(this.handle);
  }

  get dataLayout(): string {
    return api.GetDataLayoutStr(this.handle);
  }

  setTarget({ triple, dataLayout }: { triple: string; dataLayout: string }): void {
    api.SetTarget(this.handle, triple);
    api.SetDataLayout(this.handle, dataLayout);
  }

  functions(): Func[] {
    return collect(api.GetFirstFunction(this.handle), api.GetNextFunction) as Func[];
  }

  globals(): Global[] {
    return collect(api.GetFirstGlobal(this.handle), api.GetNextGlobal) as Global[];
  }

  findFunction(name: string): Func | undefined {
    return api.GetNamedFunction(this.handle, name) as Func | undefined;
  }

  findGlobal(name: string): Global | undefined {
    return api.GetNamedGlobal(this.handle, name) as Global | undefined;
  }

  /** Adds a function; LLVM changes a name that is taken. */
  addFunction(name: string, signature: Type): Func {
    return api.AddFunction(this.handle, name, signature) as Func;
  }

  /** The function of that name, declared now if there is none. */
  declare(name: string, signature: Type): Func {
    return this.findFunction(name) ?? this.addFunction(name, signature);
  }

  /** An intrinsic, named without `llvm.`, for the types on which it is overloaded. */
  intrinsic(name: string, overloads: readonly Type[] = []): Func {
    const id = api.LookupIntrinsicID(`llvm.${name}`, name.length + 5);
    assert(id !== 0, `LLVM has an intrinsic named ${name}`);
    return api.GetIntrinsicDeclaration(this.handle, id, overloads, overloads.length) as Func;
  }

  addGlobal(name: string, type: Type, space = 0): Global {
    return api.AddGlobalInAddressSpace(this.handle, type, name, space) as Global;
  }

  /** The distance between two values of a type in an array. */
  sizeOf(type: Type): number {
    return api.ABISizeOfType(api.GetModuleDataLayout(this.handle), type);
  }

  /** The bytes that a store of a type writes. */
  storeSizeOf(type: Type): number {
    return api.StoreSizeOfType(api.GetModuleDataLayout(this.handle), type);
  }

  alignmentOf(type: Type): number {
    return api.ABIAlignmentOfType(api.GetModuleDataLayout(this.handle), type);
  }

  offsetOf(struct: Type, field: number): number {
    return api.OffsetOfElement(api.GetModuleDataLayout(this.handle), struct, field);
  }

  /** Links in another module, which is consumed. Its `linkonce_odr` functions come only if they are used. */
  link(other: Module): void {
    assert(!api.LinkModules2(this.handle, other.release()), "the modules link");
  }

  clone(): Module {
    return new Module(this.context, api.CloneModule(this.handle));
  }

  /** What is wrong with the module, if anything. */
  verify(): string | undefined {
    const message = new Out();
    const broken = api.VerifyModule(this.handle, RETURN_STATUS, message.bytes);
    const text = takeMessage(message.number, api.DisposeMessage);
    return broken ? text : undefined;
  }

  toBitcode(): Uint8Array {
    return takeBuffer(api.WriteBitcodeToMemoryBuffer(this.handle));
  }

  override toString(): string {
    return takeMessage(api.PrintModuleToString(this.handle), api.DisposeMessage);
  }
}
