/**
 * Says which object each pointer came from, and how far into it it points. The two are computed beside the pointer,
 * so that an access is judged against its own object wherever it lands.
 *
 *   %p = getelementptr float, %x, %i      ->   object 2, offset 0 + 4 * %i
 *   %q = select %c, %p, %tile             ->   object (select %c, 2, 3), offset (select %c, 4 * %i, 0)
 */
import { constantAddress } from "../../../analysis/constant-bytes.js";
import * as ir from "../../../llvm/index.js";
import { ADDRESS_SPACES } from "../../../opencl/features.js";
import { serviceSymbol } from "../../../opencl/signature.js";
import { InputError, present } from "../../../support/errors.js";
import { MOST_OBJECTS } from "../layout.js";
import { LOOSE_OBJECT, type MemoryObject, NULL_OBJECT } from "../tables.js";
import { variablesOf } from "./prepare.js";
import { isUnsetMarker } from "./shadows.js";
import { type CheckState, callRuntime, loadField, variableName } from "./state.js";

/** Both are `i64`. A loose pointer's offset is its address. */
export interface Place {
  object: ir.Value;
  offset: ir.Value;
}

export interface Origins {
  /** The objects that a pointer may come from. The built-ins' own memory is not among them. */
  objects: number[];
  /** Whether it was computed as an integer, or read from memory. */
  isComputed: boolean;
}

const SPACES = new Map(Object.entries(ADDRESS_SPACES).map(([name, space]) => [Number(space), name]));
const spaceOf = (pointer: ir.Value) => SPACES.get(ir.addressSpace(ir.typeOf(pointer))) as MemoryObject["space"];

/** The casts of pointers that an integer is the sum of, where it is an address at all. */
function addends(integer: ir.Value, depth = 0): ir.Value[] {
  const code = ir.opcode(integer);
  if (code === "ptrtoint") return [integer];
  const roundsDown = code === "and" && (ir.intValue(ir.operand(integer, 1)) ?? 0n) < 0n;
  if (depth > 8 || !(roundsDown || ["add", "sub", "or"].includes(code))) return [];
  const [left, right] = ir.operands(integer).map((input) => addends(input, depth + 1));
  // Twice, so that a difference never counts as the one pointer.
  return [...present(left), ...present(right), ...(code === "sub" ? present(right) : [])];
}

function soleAddend(cast: ir.Value): ir.Value | undefined {
  const found = ir.isInstruction(cast) ? addends(ir.operand(cast, 0)) : [];
  return found.length === 1 ? found[0] : undefined;
}

/** What `insertvalue` put where an `extractvalue` reads. */
function insertedValue(extraction: ir.Value): ir.Value[] {
  const path = ir.aggregateIndices(extraction).join();
  let whole = ir.operand(extraction, 0);
  for (; ir.opcode(whole) === "insertvalue"; whole = ir.operand(whole, 0)) {
    if (ir.aggregateIndices(whole).join() === path) return [ir.operand(whole, 1)];
  }
  return [];
}

/** The pointers that a pointer is made from. */
function sourcesOf(pointer: ir.Value): ir.Value[] {
  const code = ir.opcode(pointer);
  if (!ir.isInstruction(pointer)) return [];
  if (code === "phi") return ir.operands(pointer);
  if (code === "select") return ir.operands(pointer).slice(1);
  if (code === "extractvalue") return insertedValue(pointer);
  if (["getelementptr", "addrspacecast", "freeze"].includes(code)) return [ir.operand(pointer, 0)];
  const cast = code === "inttoptr" ? soleAddend(pointer) : undefined;
  return cast ? [ir.operand(cast, 0)] : [];
}

export class Provenance {
  /** The pointer to the start of each object that only the kernel's own code can locate. */
  readonly starts = new Map<number, ir.Value>();
  readonly #ids = new Map<ir.Value, number>();
  readonly #places = new Map<ir.Value, Place>();
  readonly #origins = new Map<ir.Value, Origins>();

  constructor(private readonly state: CheckState) {
    const { module, kernel, request } = state;
    for (const name of ["null", "loose"]) this.#add({ name, space: "global", bytes: 0, elementBytes: 1 });
    for (const [index, parameter] of request.kernel.parameters.entries()) {
      const [{ name }, value] = [parameter, present(ir.parameters(kernel)[index])];
      const struct = ir.attributeType(kernel, index, "byval");
      if (struct) this.#addVariable(value, name, struct);
      if (parameter.kind !== "buffer" && parameter.kind !== "local") continue;
      const space = parameter.kind === "local" ? "local" : parameter.space;
      const id = this.#add({ name, space, parameter: index, elementBytes: parameter.element.size || 1 }, value);
      if (space === "local") this.starts.set(id, value);
    }
    for (const { name, at, bytes, elementBytes } of request.variables) {
      const lengths = bytes > elementBytes ? [bytes / elementBytes] : [];
      this.#add({
        name: present(name.split(".").at(-1)),
        space: "global",
        variableAt: at,
        bytes,
        elementBytes,
        lengths,
      });
    }
    for (const variable of variablesOf(kernel)) {
      this.#addVariable(variable, variableName(variable), ir.allocatedType(variable));
    }
    const own = new Set(ir.allInstructions(kernel).flatMap(ir.operands).filter(ir.isConstant));
    for (const constant of own) {
      if (ir.isGlobal(constant) && !ir.isDeclaration(constant)) {
        if (!ir.isFunction(constant)) this.#addVariable(constant, variableName(constant), ir.valueType(constant));
        own.add(present(ir.initializer(constant)));
      } else if (!ir.isFunction(constant)) for (const part of ir.operands(constant)) own.add(part);
    }
    if (state.objects.length > MOST_OBJECTS) {
      throw new InputError(`the kernel ${request.kernel.name} has more than ${MOST_OBJECTS} variables to check`);
    }
    this.#variablesBlock = module.findGlobal(serviceSymbol("variables"));
  }

  readonly #variablesBlock: ir.Global | undefined;

  idOf(start: ir.Value): number {
    return present(this.#ids.get(start));
  }

  /** At the start of the kernel. */
  begin(): void {
    const { builder, objects, request, kernel } = this.state;
    for (const [id, { parameter }] of objects.entries()) {
      if (parameter === undefined || !request.wanted.interior) continue;
      const object = builder.i64(id);
      this.#places.set(present(ir.parameters(kernel)[parameter]), {
        object,
        offset: loadField(this.state, object, "lead"),
      });
    }
  }

  originsOf(pointer: ir.Value): Origins {
    const known = this.#origins.get(pointer);
    if (known) return known;
    const [objects, reached] = [new Set<number>(), new Set([pointer])];
    let isComputed = false;
    for (const value of reached) {
      const [earlier, sources] = [this.#origins.get(value), sourcesOf(value)];
      isComputed ||= earlier?.isComputed ?? ir.opcode(value) === "inttoptr";
      if (earlier) for (const id of earlier.objects) objects.add(id);
      else if (sources.length > 0) for (const source of sources) reached.add(source);
      else if (!this.#isBuiltinMemory(value)) objects.add(this.#root(value).id);
    }
    const origins = { objects: [...objects], isComputed: isComputed || objects.has(LOOSE_OBJECT) };
    this.#origins.set(pointer, origins);
    return origins;
  }

  placeOf(pointer: ir.Value): Place {
    const { builder } = this.state;
    const known = this.#places.get(pointer);
    if (known) return known;
    const { id, offset } = this.#root(pointer);
    const address = () => builder.cast("ptrtoint", pointer, builder.context.i64);
    return { object: builder.i64(id), offset: id === LOOSE_OBJECT ? address() : builder.i64(offset) };
  }

  /** Computes the place of a pointer that has just been defined. A phi's is completed by the function that it gives. */
  follow(pointer: ir.Instruction): (() => void) | undefined {
    const { builder } = this.state;
    const code = ir.opcode(pointer);
    const { objects } = this.originsOf(pointer);
    const sole = objects.length === 1 ? builder.i64(present(objects[0])) : undefined;
    if (code === "phi") {
      const { i64 } = builder.context;
      const [object, offset] = [sole ?? builder.phi(i64), builder.phi(i64)];
      this.#places.set(pointer, { object, offset });
      return () => {
        for (const { value, block } of ir.incoming(pointer)) {
          builder.before(ir.terminator(block));
          const from = this.placeOf(value);
          if (!sole) ir.addIncoming(object, from.object, block);
          ir.addIncoming(offset, from.offset, block);
        }
      };
    }
    const [first = this.placeOf(pointer), second] = sourcesOf(pointer).map((source) => this.placeOf(source));
    const choose = (part: keyof Place) =>
      second ? builder.select(ir.operand(pointer, 0), first[part], second[part]) : first[part];
    this.#places.set(pointer, { object: sole ?? choose("object"), offset: this.#moved(choose("offset"), pointer) });
    return undefined;
  }

  /** The place for an access, where a loose pointer has been looked up among all that it might point into. */
  resolve(pointer: ir.Value): Place & Origins {
    const { builder, objects } = this.state;
    const { i64 } = builder.context;
    const [origins, place] = [this.originsOf(pointer), this.placeOf(pointer)];
    if (!origins.objects.includes(LOOSE_OBJECT)) return { ...origins, ...place };
    const address = builder.cast("ptrtoint", pointer, i64);
    const isNull = builder.icmp("ult", address, 4096n);
    const otherwise = builder.select(isNull, builder.i64(NULL_OBJECT), builder.i64(LOOSE_OBJECT));
    let object = callRuntime(builder, "find", [address, otherwise], i64);
    let offset = builder.binary("sub", address, loadField(this.state, object, "start"));
    // A generic pointer has the number of private memory.
    const candidates = [...this.starts].filter(([id]) => [objects[id]?.space, "private"].includes(spaceOf(pointer)));
    for (const [id, start] of candidates) {
      const distance = builder.binary("sub", address, builder.cast("ptrtoint", start, i64));
      const isInside = builder.icmp("ult", distance, loadField(this.state, builder.i64(id), "bytes"));
      [object, offset] = [
        builder.select(isInside, builder.i64(id), object),
        builder.select(isInside, distance, offset),
      ];
    }
    const isLoose = builder.icmp("eq", place.object, BigInt(LOOSE_OBJECT));
    return {
      objects: [...new Set([...origins.objects, ...candidates.map(([id]) => id)])],
      isComputed: true,
      object: builder.select(isLoose, object, place.object),
      offset: builder.select(isLoose, offset, place.offset),
    };
  }

  #add(object: Omit<MemoryObject, "isAccessed" | "isWritten" | "grain">, start?: ir.Value): number {
    const id = this.state.objects.push({ ...object, isAccessed: false, isWritten: false, grain: 16 }) - 1;
    if (start) this.#ids.set(start, id);
    return id;
  }

  #addVariable(start: ir.Value, name: string, type: ir.Type): void {
    const { module } = this.state;
    const { lengths, element } = ir.arrayShape(type);
    const sizes = { bytes: module.sizeOf(type), elementBytes: module.sizeOf(element) || 1, lengths };
    const space = ir.isGlobal(start) && ir.isReadOnly(start) ? "constant" : spaceOf(start);
    this.starts.set(this.#add({ name, space, ...sizes }, start), start);
  }

  /** Such as the record that printf fills in. */
  #isBuiltinMemory(root: ir.Value): boolean {
    return ir.calleeName(root)?.startsWith("__glasscl_") ?? false;
  }

  /** For a pointer that is made from no other. */
  #root(pointer: ir.Value): { id: number; offset: number } {
    const { module, objects } = this.state;
    const fixed = ir.isConstant(pointer) ? constantAddress(module, pointer) : undefined;
    const id = this.#ids.get(fixed?.global ?? pointer);
    if (id !== undefined) return { id, offset: fixed?.offset ?? 0 };
    if (fixed && fixed.global === this.#variablesBlock) {
      let inner = pointer;
      while (inner !== fixed.global && ir.operand(inner, 0) !== fixed.global) inner = ir.operand(inner, 0);
      // Each variable is a step in bytes from the block's start, and the source's own steps come after that.
      const isStep = ir.opcode(inner) === "getelementptr" && ir.steppedType(inner) === module.context.i8;
      const start = isStep ? Math.max(0, present(constantAddress(module, inner)).offset) : 0;
      const variable = objects.findLastIndex(({ variableAt }) => variableAt !== undefined && variableAt <= start);
      return { id: variable, offset: fixed.offset - present(objects[variable]?.variableAt) };
    }
    const isNull = ir.isZero(pointer) || ir.isUndefined(pointer) || isUnsetMarker(pointer);
    return { id: isNull ? NULL_OBJECT : LOOSE_OBJECT, offset: 0 };
  }

  /** An offset, after the step that an instruction takes. */
  #moved(offset: ir.Value, pointer: ir.Instruction): ir.Value {
    const { builder, module } = this.state;
    const add = (step: ir.Value | bigint) => (step === 0n ? offset : builder.binary("add", offset, step));
    const cast = ir.opcode(pointer) === "inttoptr" ? soleAddend(pointer) : undefined;
    if (cast) return add(builder.binary("sub", ir.operand(pointer, 0), cast));
    if (ir.opcode(pointer) !== "getelementptr") return offset;
    let type = ir.arrayType(ir.steppedType(pointer), 0);
    for (const index of ir.operands(pointer).slice(1)) {
      const field = ir.typeKind(type) === "struct" ? Number(ir.intValue(index)) : undefined;
      const part = field === undefined ? ir.elementType(type) : present(ir.fieldTypes(type)[field]);
      offset = add(
        field === undefined
          ? builder.binary("mul", builder.resize(index, builder.context.i64, "sext"), BigInt(module.sizeOf(part)))
          : BigInt(module.offsetOf(type, field)),
      );
      type = part;
    }
    return offset;
  }
}
