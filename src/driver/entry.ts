/**
 * The vocabulary of the table of entry points. A row lists its parameters' types and gives a handler that takes their
 * decoded values. The same row serves the call and generates the stub's C for it.
 */
import type { Channel } from "./link/channel.js";
import { type ClObject, findObject, type ObjectClass } from "./objects.js";
import { demand, refuse, type StatusName } from "./status.js";

/**
 * What must be the same in an argument for a permit (`Channel.permit`) to cover another call. An object must also
 * still have a reference.
 *
 * - `word` and `half`: its 64 or 32 bits.
 * - `object`: the object, unless its permits have been withdrawn since.
 * - `sizes`: the array that it points to.
 * - `value`: whether it is null. If it points to 8 bytes, also whether they are 0, and if they are a handle, its kin.
 * - `list`: the kin of the objects in the array.
 * - `makes`: whether it is null. If not, the stub puts a new handle there.
 * - `retains` and `releases`: the object's kin. The stub counts the reference.
 */
export type Role = "word" | "half" | "object" | "sizes" | "value" | "list" | "makes" | "retains" | "releases";

export interface ParameterType<T = unknown> {
  decode(call: Channel, position: number): T;
  /** The default is `word`. */
  role?: Role;
  /** The argument points to as many elements as the argument `countAt` places from it says, or with 0, to one. */
  hint?: { countAt: number; elementBytes: number };
}

export type Decoded<Types extends readonly ParameterType[]> = {
  -readonly [Index in keyof Types]: Types[Index] extends ParameterType<infer T> ? T : never;
};

/** A handler returns this when the call will be finished later, by `finishCall`. */
export const LATER = Symbol("later");

export interface Entry {
  parameters: readonly ParameterType[];
  /** An `object` or an address comes with a status, through the last parameter. A `pointer` has none. */
  returns: "status" | "object" | "pointer";
  serve(call: Channel): number | typeof LATER;
}

export type Entries = Record<string, Entry>;

export const uint: ParameterType<number> = { role: "half", decode: (call, position) => call.halfWord(position) };
export const int: ParameterType<number> = { role: "half", decode: (call, position) => call.halfWord(position) | 0 };
/** A size, a bit field or an address in the host. */
export const word: ParameterType<number> = { decode: (call, position) => call.word(position) };
/** What a callback is to be given back. */
export const userData: ParameterType<bigint> = { decode: (call, position) => call.exactWord(position) };

export const text: ParameterType<string | undefined> = {
  decode: (call, position) => (call.word(position) ? call.readString(call.word(position)).toString() : undefined),
};

/** An address whose memory the stub sends along with the call. */
export function hinted(role: Role, countAt: number, elementBytes: number): ParameterType<number> {
  return { ...word, role, hint: { countAt, elementBytes } };
}

export function object<T>(kind: ObjectClass<T>, role: Role = "object"): ParameterType<T> {
  return { role, decode: (call, position) => findObject(call.word(position), kind) };
}

/** An array of handles, whose count is the parameter before it. `malformed` refuses a count without an array. */
export function objects<T>(kind: ObjectClass<T>, malformed: StatusName, invalid = kind.invalid): ParameterType<T[]> {
  return {
    ...hinted("list", -1, 8),
    decode(call, position) {
      const count = call.halfWord(position - 1);
      const address = call.word(position);
      demand((count === 0) === (address === 0), malformed);
      return count === 0 ? [] : call.readWords(address, count).map((handle) => findObject(handle, kind, invalid));
    },
  };
}

export interface Properties {
  /** As the host gave them, with the terminator. A null list is empty. */
  list: number[];
  values: Map<number, number>;
}

/** A list of names and values that ends with 0. `otherwise` refuses a name that is unknown or repeated. */
export function properties(known: number[], otherwise: StatusName): ParameterType<Properties> {
  return {
    decode(call, position) {
      const result: Properties = { list: [], values: new Map() };
      for (let address = call.word(position); address !== 0; address += 16) {
        const name = call.readWord(address);
        result.list.push(name);
        if (name === 0) break;
        demand(known.includes(name) && !result.values.has(name), otherwise);
        const value = call.readWord(address + 8);
        result.list.push(value);
        result.values.set(name, value);
      }
      return result;
    },
  };
}

export function decodeAll<Types extends readonly ParameterType[]>(call: Channel, types: Types, first = 0) {
  const values = new Array(types.length);
  for (let index = 0; index < types.length; index++) values[index] = types[index]?.decode(call, first + index);
  return values as Decoded<Types>;
}

/** A function that returns a status. */
export function procedure<const Types extends readonly ParameterType[]>(
  parameters: Types,
  handler: (values: Decoded<Types>, call: Channel) => unknown,
): Entry {
  return {
    parameters,
    returns: "status",
    serve: (call) => (handler(decodeAll(call, parameters), call) === LATER ? LATER : 0),
  };
}

/** A function that returns an object. Its last parameter, for the status, is implied. */
export function creator<const Types extends readonly ParameterType[]>(
  parameters: Types,
  handler: (values: Decoded<Types>, call: Channel) => ClObject,
): Entry {
  return {
    parameters: [...parameters, word],
    returns: "object",
    serve: (call) => handler(decodeAll(call, parameters), call).handle,
  };
}

/** A function that returns an address or nothing, and has no way to give a status. */
export function pointerFunction<const Types extends readonly ParameterType[]>(
  parameters: Types,
  handler: (values: Decoded<Types>, call: Channel) => number,
): Entry {
  return { parameters, returns: "pointer", serve: (call) => handler(decodeAll(call, parameters), call) };
}

/** `clRetainNAME` and `clReleaseNAME`. */
export function counted(name: string, kind: ObjectClass<ClObject>): Entries {
  return {
    [`clRetain${name}`]: procedure([object(kind, "retains")], ([target], call) => {
      target.life.retain(call.posted);
      call.permit();
    }),
    [`clRelease${name}`]: procedure([object(kind, "releases")], ([{ life }], call) => {
      if (life.references === 0) refuse(kind.invalid);
      life.release(call.posted);
      call.permit();
    }),
  };
}

/** `clSetNAMEDestructorCallback`. */
export function destructorSetter(kind: ObjectClass<ClObject>): Entry {
  return procedure([object(kind), word, userData], ([target, callee, data]) => target.addDestructor(callee, data));
}

/** Lets the host's thread return from its call. */
export function finishCall(call: Channel, { parameters, returns }: Entry, status: number, result: number): void {
  if (call.posted) return;
  if (returns === "object") call.writeInteger(call.word(parameters.length - 1), status, 4);
  call.finish(returns === "status" ? status : result);
}
