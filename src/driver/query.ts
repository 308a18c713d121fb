/** The `clGet...Info` functions: each is a table from a parameter's code to the way its value is made. */
import { type Decoded, decodeAll, type Entry, type ParameterType, uint, word } from "./entry.js";
import type { Channel } from "./link/channel.js";
import type { ClObject } from "./objects.js";
import { demand } from "./status.js";

/** Bytes as the host gets them. A plain number is a `cl_uint`, a boolean a `cl_bool` and a string a `char[]`. */
export type Info = Uint8Array | number | boolean | string;

/** The keys are OpenCL's names without their prefix. A value that never changes may stand for its function. */
export type InfoTable<Subject> = Record<string, [code: number, value: Info | ((subject: Subject) => Info)]>;

/** `size_t`, `cl_ulong`, bit fields and pointers. */
export function words(...values: number[]): Uint8Array {
  return new Uint8Array(BigInt64Array.from(values, (value) => BigInt(Math.floor(value))).buffer);
}

export function uints(...values: number[]): Uint8Array {
  return new Uint8Array(Uint32Array.from(values).buffer);
}

export function handles(...objects: (ClObject | undefined)[]): Uint8Array {
  return words(...objects.map((object) => object?.handle ?? 0));
}

function encode(info: Info): Uint8Array {
  if (typeof info === "string") return Buffer.from(`${info}\0`);
  return typeof info === "object" ? info : uints(Number(info));
}

const RESULT = [word, word, word] as const;

export interface Question {
  call: Channel;
  /** Where the answer goes, or 0 if only its size is wanted. */
  address: number;
  room: number;
}

/** The parameter's code and the three for the result are implied. `inputs` stand between them. */
export function query<const Types extends readonly ParameterType[], Subject>(
  parameters: Types,
  subjectOf: (values: Decoded<Types>, question: Question) => Subject,
  table: InfoTable<Subject>,
  inputs: ParameterType[] = [],
): Entry {
  const answers = new Map(Object.values(table));
  return {
    parameters: [...parameters, uint, ...inputs, ...RESULT],
    returns: "status",
    serve(call) {
      const code = uint.decode(call, parameters.length);
      const [room, address, sizeAddress] = decodeAll(call, RESULT, parameters.length + 1 + inputs.length);
      const subject = subjectOf(decodeAll(call, parameters), { call, address, room });
      const answer = answers.get(code);
      demand(answer !== undefined, "INVALID_VALUE");
      const bytes = encode(typeof answer === "function" ? answer(subject) : answer);
      demand(address === 0 || room >= bytes.length, "INVALID_VALUE");
      call.write(address, bytes);
      call.writeInteger(sizeAddress, bytes.length, 8);
      return 0;
    },
  };
}

/** The subject of most queries is their first parameter. */
export const first = <T>([subject]: [T, ...unknown[]]): T => subject;
