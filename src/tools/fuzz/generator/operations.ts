/**
 * The operations of generated expressions, each defined for all operands. In a template, `$T` is an operand of the
 * result's type and `#T` that type's name; `U` is the unsigned type of its size, `I` has `int` lanes, `S` is one lane,
 * and `$C` is a condition. `@name` is one of the `HELPERS`.
 */
import { times } from "./dice.js";
import { type Type, unsignedOf } from "./types.js";

interface Family {
  applies(type: Type, portable: boolean): boolean;
  weight: number;
  templates: string[];
}

const calls = (operands: string, names: string) => names.split(" ").map((name) => `${name}(${operands})`);
const infix = (operators: string) => operators.split(" ").map((operator) => `$T ${operator} $T`);
const isInteger = ({ kind }: Type) => kind !== "float";
const isFloat = ({ kind }: Type) => kind === "float";

export const FAMILIES: Family[] = [
  {
    applies: () => true,
    weight: 2,
    templates: ["$C ? $T : $T", "$T < $T ? $T : $T", "select($T, $T, $U)", ...calls("$T, $T", "min max")],
  },
  {
    applies: isInteger,
    weight: 3,
    templates: [...infix("& | ^ ^ >>"), "~$T", "$T >> 3", ...calls("$T, $T, $T", "@majority @muddle")],
  },
  {
    applies: ({ kind }) => kind === "unsigned",
    weight: 6,
    templates: [...infix("+ + - <<"), "@product($T, $T)", "-$T", "$T << 2"],
  },
  {
    applies: ({ kind }) => kind === "signed",
    weight: 4,
    templates: [
      "as_#T($U)",
      "as_#T((#U)($U + $U))",
      "($T >> 1) + ($T >> 1)",
      "($T >> 1) - ($T >> 2)",
      "($T & (#T)7) * ($T >> 4)",
      "$T < $T",
      "!$T",
    ],
  },
  {
    applies: isInteger,
    weight: 2,
    templates: [
      ...calls("$T, $T", "add_sat sub_sat hadd rhadd mul_hi rotate"),
      ...calls("$T, $T, $T", "mad_sat bitselect"),
      ...calls("$T", "clz popcount"),
      "as_#T(abs((#T)($T | (#T)1)))",
      "as_#T(abs_diff($T, $T))",
      "clamp($T, (#T)3, (#T)100)",
    ],
  },
  {
    applies: ({ scalar }) => scalar === "int" || scalar === "uint",
    weight: 1,
    templates: ["mul24($T >> 20, $T >> 20)", "mad24($T >> 20, $T >> 20, $T >> 8)"],
  },
  {
    applies: isInteger,
    weight: 1,
    templates: ["$T / @divisor($T)", "$T % @divisor($T)", "$T / (#T)7", "$T % (#T)10", "$T / (#T)16"],
  },
  {
    applies: (type, portable) => isInteger(type) && !portable,
    weight: 1,
    templates: ["$T / @opaque($T)", "$T % @opaque($T)", "$T / @opaque($T & (#T)1)", "$T % @opaque($T >> 30)"],
  },
  { applies: isFloat, weight: 10, templates: [...infix("+ + - * * /"), "$T * $T + $T", "$T * $S", "-$T"] },
  {
    applies: isFloat,
    weight: 3,
    templates: [
      ...calls("$T", "fabs floor ceil trunc rint round sign sqrt"),
      ...calls("$T, $T", "fmin fmax fdim step"),
      ...calls("$T, $T, $T", "fma mad mix clamp"),
      "copysign($T, @number($T))",
      "sqrt(fabs($T))",
    ],
  },
  {
    // These are long, and wide vectors of them take seconds to compile.
    applies: (type) => isFloat(type) && type.lanes <= 2,
    weight: 2,
    templates: [
      ...calls("$T", "exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan sinpi rsqrt cbrt"),
      ...calls("$T", "tanh sinh atan asin acos erf logb"),
      ...calls("$T, $T", "pow powr atan2 hypot fmod remainder nextafter maxmag"),
      ...calls("$T, $I", "ldexp pown"),
      "smoothstep($T, $T, $T)",
    ],
  },
  {
    applies: ({ scalar, lanes }) => scalar === "float" && lanes <= 4,
    weight: 1,
    templates: [
      ...calls("$T", "native_recip native_rsqrt native_sqrt native_exp native_log native_sin half_cos"),
      ...calls("$T", "normalize fast_normalize"),
      "native_divide($T, $T)",
      "(#T)dot($T, $T)",
      "(#T)length($T)",
      "as_#T($U)",
    ],
  },
  {
    applies: ({ scalar, lanes }) => scalar === "float" && (lanes === 3 || lanes === 4),
    weight: 1,
    templates: ["cross($T, $T)"],
  },
  {
    applies: ({ lanes }) => lanes > 1 && lanes !== 3,
    weight: 1,
    templates: ["shuffle($T, $U)", "shuffle2($T, $T, $U)", "(#T)(($T).odd, ($T).lo)"],
  },
];

function digest({ name, lanes, bits }: Type): string {
  const lane = (index: number) => (lanes === 1 ? "a" : `a.s${index.toString(16)}`);
  const sum = times(lanes, (index) => `${lane(index)} * ${2 * index + 1}u`).join(" + ");
  return `uint @(${name} a) { ${bits === 64 ? `ulong sum = ${sum}; return sum ^ sum >> 32;` : `return ${sum};`} }`;
}

/** Small functions, made for each type that needs them. `@` is the function's name. */
export const HELPERS = {
  /** Hides a constant from clang, which folds a division by zero or a cast out of range to an undefined value. */
  opaque: ({ name }) => `${name} @(${name} a) { return a; }`,
  /** The sign and payload of a NaN may differ between tiers, so nothing may depend on them. */
  number: ({ name }) => `${name} @(${name} a) { return isnan(a) ? (${name})7 : a; }`,
  divisor: ({ name }) => `${name} @(${name} a) { return a == (${name})0 || a == (${name})-1 ? (${name})1 : a; }`,
  product: ({ name, lanes }) => `${name} @(${name} a, ${name} b) { return ${lanes === 1 ? "1u * " : ""}a * b; }`,
  majority: ({ name }) => `${name} @(${name} a, ${name} b, ${name} c) { return (a & b) | (c & (a ^ b)); }`,
  muddle: ({ name }) => `${name} @(${name} a, ${name} b, ${name} c) { return ((a | ~b) & (b ^ c)) ^ (~c & a); }`,
  digest: (type) => digest(unsignedOf(type)),
} satisfies Record<string, (type: Type) => string>;
