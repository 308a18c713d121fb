/** Private memory: variables, arrays, unions, structs, pointers and helper functions. All start initialised. */
import { code, joined, type Node, type Part, statement } from "../tree.js";
import { block } from "./block.js";
import { addOutput, observe, ownIndex } from "./buffers.js";
import { times } from "./dice.js";
import { inKernel, type Level, type Place, pickLevel, pickType, type Scope, UNIFORM, VARYING } from "./draft.js";
import { condition, expression, swizzle } from "./expressions.js";
import { anyIndex, shrinkable, subscript } from "./indices.js";
import { argumentValue, literal, type Type, typeOf, UINT } from "./types.js";

export function variablePlace(name: string, type: Type, level: Level = VARYING): Place {
  return { type, level, writable: "private", access: () => name };
}

function arrayPlace(name: string, type: Type, length: number, level: Level = VARYING): Place {
  const access: Place["access"] = (scope, most) => code`${name}[${subscript(scope, pickLevel(scope, most), length)}]`;
  return { type, level, writable: "private", access };
}

/** Brings places into scope, and observes one of them at its end. */
function introduce(scope: Scope, ...places: Place[]): void {
  scope.places.push(...places);
  const { access, type } = scope.dice.pick(places);
  scope.epilogue.push(observe(scope, access(scope, VARYING), type));
}

export function variable(scope: Scope): Node {
  const [name, type, level] = [scope.draft.name("v"), pickType(scope), pickLevel(scope)];
  const value = expression(scope, type, pickLevel(scope, level));
  introduce(scope, variablePlace(name, type, level));
  return statement(code`${type.name} ${name} = ${value};`, { binds: [name] });
}

export function assignment(scope: Scope): Node | undefined {
  const { dice } = scope;
  const places = scope.places.filter(({ writable, level }) => writable && level >= scope.control);
  if (places.length === 0) return undefined;
  const { access, level, type: whole } = dice.pick(dice.chance(0.5) ? places.slice(-3) : places);
  let [target, type] = [access(scope, level), whole];
  if (whole.lanes > 1 && dice.chance(0.4)) {
    const first = dice.between(0, whole.lanes - 1);
    type = typeOf(whole.scalar, dice.between(1, Math.min(4, whole.lanes)));
    target = code`${target}${swizzle(times(type.lanes, (lane) => (first + lane) % whole.lanes))}`;
  }
  const operators = { float: ["+=", "+=", "*="], unsigned: ["+=", "+=", "-=", "^="], signed: ["^=", "|="] };
  const operator = dice.pick(["=", ...operators[type.kind]]);
  return statement(code`${target} ${operator} ${expression(scope, type, pickLevel(scope, level))};`);
}

function initialiser(scope: Scope, type: Type, length: number, level: Level): Node {
  const isConstant = length > 6 || scope.dice.chance(0.4);
  const values = times(length, () => (isConstant ? literal(scope.dice, type) : expression(scope, type, level, 0)));
  return code`{ ${joined(values)} }`;
}

export function array(scope: Scope): Node {
  const { dice, draft } = scope;
  const [name, type, level] = [draft.name("array"), pickType(scope), pickLevel(scope)];
  const length = dice.pick([1, 2, 3, 4, 5, 8, 16, 17, scope.repeats === 1 && type.lanes === 1 ? 300 : 4]);
  const declaration = code`${type.name} ${name}[${length}]`;
  const text = dice.oneOf(
    () => code`${declaration} = ${initialiser(scope, type, dice.between(1, Math.min(length, 17)), level)};`,
    () => {
      const counter = draft.name("i");
      const indices = [...scope.indices, { text: counter, type: "int", low: 0, high: length - 1, level: 0 } as const];
      return code`${declaration};
        for (int ${counter} = 0; ${counter} < ${length}; ${counter}++) {
          ${name}[${counter}] = ${expression({ ...scope, indices }, type, level, 1)};
        }`;
    },
  );
  const places = [arrayPlace(name, type, length, level)];
  if (type.kind !== "float" && type.lanes !== 3 && dice.chance(0.3)) {
    places.push(arrayPlace(`((uchar*)${name})`, typeOf("uchar"), (length * type.lanes * type.bits) / 8, level));
  }
  introduce(scope, ...places);
  return code`${statement(text, { binds: [name] })}${assignment(scope) ?? []}`;
}

export function union(scope: Scope): Node {
  const name = scope.draft.name("mixed");
  const bytes = scope.dice.pick([16, 32, 64]);
  const views = [UINT, typeOf("uchar"), typeOf("short"), typeOf("ulong"), typeOf("uint", 4)].map((type) => ({
    type,
    length: (bytes * 8) / type.bits / type.lanes,
  }));
  const members = views.map(({ type, length }) => `${type.name} ${type.name}s[${length}];`).join(" ");
  const text = code`union { ${members} } ${name} = { ${initialiser(scope, UINT, 4, VARYING)} };`;
  introduce(scope, ...views.map(({ type, length }) => arrayPlace(`${name}.${type.name}s`, type, length)));
  return code`${statement(text, { binds: [name] })}${assignment(scope) ?? []}`;
}

export function table(scope: Scope): Node {
  const { dice, draft } = scope;
  const [name, type] = [draft.name("table"), pickType(scope)];
  const length = dice.pick(type.lanes > 1 ? [2, 5] : [2, 4, 7, 8, 16, 17, 32, 64, 97, 256]);
  const values = joined(times(length, () => literal(dice, type)));
  draft.programScope.set(name, code`constant ${type.name} ${name}[${length}] = { ${values} };`);
  introduce(scope, { ...arrayPlace(name, type, length, UNIFORM), writable: undefined });
  return code``;
}

/** The address of something that this work-item alone uses, chosen at run time. */
function address(scope: Scope): { text: Node; type: Type; space: Place["writable"] } | undefined {
  const { dice } = scope;
  const places = scope.places.filter(({ writable, level }) => writable && level === VARYING);
  if (places.length === 0) return undefined;
  const { type, writable, access } = dice.pick(places);
  const other = dice.pick(places.filter((place) => place.type.name === type.name && place.writable === writable));
  const first = code`&${access(scope, VARYING)}`;
  const either = () => code`${condition(scope, pickLevel(scope))} ? ${first} : &${other.access(scope, VARYING)}`;
  return { text: dice.chance(0.6) ? either() : first, type, space: writable };
}

export function pointer(scope: Scope): Node | undefined {
  const target = address(scope);
  if (!target) return undefined;
  const { text, type, space = "" } = target;
  const name = scope.draft.name("p");
  introduce(scope, { ...variablePlace(`(*${name})`, type), writable: target.space });
  const declaration = statement(code`${space} ${type.name}* ${name} = ${text};`, { binds: [name] });
  return code`${declaration}${assignment(scope) ?? []}`;
}

/** Defines a function that returns a hash of its work. */
function defineFunction(outer: Scope, parameters: string[], places: Place[]): string {
  const name = outer.draft.name("function");
  const jumps = [{ text: "return hash;", level: VARYING }];
  const apart = { ids: [], indices: [], group: undefined, barriers: false, control: VARYING };
  const body = block(outer, { ...apart, places: [variablePlace("hash", UINT), ...places], jumps });
  const text = code`uint ${name}(${parameters.join(", ")}) {\nuint hash = 1;${body}\nreturn hash;\n}`;
  outer.draft.programScope.set(name, text);
  return name;
}

/** The result has a statement to itself, since the function may write through its pointer. */
function callFunction(scope: Scope, name: string, operands: Part[]): Node {
  const result = scope.draft.name("v");
  introduce(scope, variablePlace(result, UINT));
  return statement(code`uint ${result} = ${name}(${joined(operands)});`, { binds: [result] });
}

export function call(scope: Scope): Node {
  const type = pickType(scope);
  const [parameters, places] = [[`${type.name} value`], [variablePlace("value", type)]];
  const operands = [expression(scope, type, pickLevel(scope))];
  const target = address(scope);
  if (target) {
    parameters.push(`${target.space} ${target.type.name}* target`);
    places.push({ ...variablePlace("(*target)", target.type), writable: target.space });
    operands.push(target.text);
  }
  return callFunction(scope, defineFunction(scope, parameters, places), operands);
}

/** A struct that is loaded, built or given by value, and then stored whole or passed by value. */
export function struct(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice, draft } = scope;
  const [typeName, name] = [draft.name("Struct"), draft.name("s")];
  const fields = times(dice.between(1, 4), (index) => ({
    field: `f${index}`,
    type: dice.chance(0.7) ? pickType(scope) : typeOf(dice.pick(["uchar", "short", "int", "ulong"])),
    length: dice.pick([0, 0, 0, 2, 3]),
  }));
  const members = fields.map(({ field, type, length }) => `${type.name} ${field}${length ? `[${length}]` : ""};`);
  draft.programScope.set(typeName, code`typedef struct { ${members.join(" ")} } ${typeName};`);
  const placesIn = (whole: string) =>
    fields.map(({ field, type, length }) =>
      length ? arrayPlace(`${whole}.${field}`, type, length) : variablePlace(`${whole}.${field}`, type),
    );
  const bufferFor = ({ high }: { high: number }) => ({ length: high + 1, random: [0, 100] });

  const loaded = () => {
    const index = anyIndex(scope, pickLevel(scope));
    const input = draft.addParameter("in", { type: `global const ${typeName}*`, buffer: bufferFor(index) });
    return code`${input}[${shrinkable(index)}]`;
  };
  const given = () => {
    const entries = fields.map(({ field, type, length }) => {
      const one = () => argumentValue(dice, type);
      return [field, length ? times(length, one) : one()];
    });
    return code`${draft.addParameter("a", { type: typeName, value: Object.fromEntries(entries) })}`;
  };
  const built = () => {
    const values = fields.map(({ type, length }) =>
      length ? initialiser(scope, type, length, VARYING) : expression(scope, type, VARYING, 0),
    );
    return code`{ ${joined(values)} }`;
  };
  const declaration = code`${typeName} ${name} = ${dice.oneOf(loaded, loaded, given, built)};`;

  introduce(scope, ...placesIn(name));
  const own = ownIndex(scope);
  scope.epilogue.push(statement(code`${addOutput(scope, typeName, bufferFor(own))}[${own.text}] = ${name};`));
  const passed = () => callFunction(scope, defineFunction(scope, [`${typeName} copy`], placesIn("copy")), [name]);
  return code`${statement(declaration, { binds: [name] })}${dice.chance(0.3) ? passed() : (assignment(scope) ?? [])}`;
}
