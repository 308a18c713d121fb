/** Reads metadata nodes, and the types that debug information describes. */
import type { Func, Metadata, Value } from "./api.js";
import { api } from "./api.js";
import { bind, Out, readText } from "./bind.js";
import type { Context } from "./module.js";

const debug = bind({
  GlobalCopyAllMetadata: ["Entries", "Value", "bytes"],
  ValueMetadataEntriesGetKind: ["uint", "Entries", "uint"],
  ValueMetadataEntriesGetMetadata: ["Metadata", "Entries", "uint"],
  DisposeValueMetadataEntries: ["void", "Entries"],
  GetMDNodeNumOperands: ["uint", "Value"],
  GetMDNodeOperands: ["void", "Value", "bytes"],
  GetMDString: ["address", "Value", "bytes"],
  ReplaceMDNodeOperandWith: ["void", "Value", "uint", "Metadata?"],
  GetDINodeTag: ["uint", "Metadata"],
  DITypeGetName: ["address", "Metadata", "bytes"],
  DITypeGetSizeInBits: ["size", "Metadata"],
  DITypeGetOffsetInBits: ["size", "Metadata"],
  DITypeGetFlags: ["uint", "Metadata"],
});

/** A node's elements: constants as they are, and other metadata wrapped as values. */
function elementsOf(context: Context, node: Metadata): (Value | undefined)[] {
  const wrapped = api.MetadataAsValue(context.handle, node);
  const elements = new Out(debug.GetMDNodeNumOperands(wrapped));
  debug.GetMDNodeOperands(wrapped, elements.bytes);
  return elements.handles<Value>().map((element) => element || undefined);
}

function childrenOf(context: Context, node: Metadata | undefined): (Metadata | undefined)[] {
  return node ? elementsOf(context, node).map((element) => element && api.ValueAsMetadata(element)) : [];
}

/** The elements of a list that is attached to a function. */
export function attachedValues(context: Context, func: Func, name: string): (Value | undefined)[] | undefined {
  const kind = api.GetMDKindIDInContext(context.handle, name, name.length);
  const count = new Out();
  const entries = debug.GlobalCopyAllMetadata(func, count.bytes);
  let node: Metadata | undefined;
  for (let index = 0; index < count.number; index++) {
    if (debug.ValueMetadataEntriesGetKind(entries, index) === kind) {
      node = debug.ValueMetadataEntriesGetMetadata(entries, index);
    }
  }
  debug.DisposeValueMetadataEntries(entries);
  return node && elementsOf(context, node);
}

/** The same for a list of strings or integers, such as `kernel_arg_name`. */
export function attachedList(context: Context, func: Func, name: string): string[] | undefined {
  const spell = (element: Value) =>
    api.IsConstant(element)
      ? String(api.ConstIntGetSExtValue(element))
      : readText((length) => debug.GetMDString(element, length));
  return attachedValues(context, func, name)?.map((element) => (element ? spell(element) : ""));
}

const [SUBPROGRAM_NAME, SUBPROGRAM_LINKAGE_NAME] = [2, 3];

/** Changes the name under which a debugger shows a function. */
export function renameSubprogram(context: Context, func: Func, name: string): void {
  const subprogram = api.GetSubprogram(func);
  if (!subprogram) return;
  const node = api.MetadataAsValue(context.handle, subprogram);
  const text = api.MDStringInContext2(context.handle, name, Buffer.byteLength(name));
  debug.ReplaceMDNodeOperandWith(node, SUBPROGRAM_NAME, text);
  debug.ReplaceMDNodeOperandWith(node, SUBPROGRAM_LINKAGE_NAME, undefined);
}

const [SUBPROGRAM_TAG, PARENT_SCOPE] = [0x2e, 1];

/** The name of the source's function in which a location lies. */
export function functionNameAt(context: Context, location: Metadata): string {
  let scope: Metadata | undefined = api.DILocationGetScope(location);
  while (scope && (debug.GetDINodeTag(scope) & 0xffff) !== SUBPROGRAM_TAG) {
    scope = childrenOf(context, scope)[PARENT_SCOPE];
  }
  const name = scope && elementsOf(context, scope)[SUBPROGRAM_NAME];
  return name ? readText((length) => debug.GetMDString(name, length)) : "";
}

/** DWARF's tags. Typedefs and qualifiers are all `alias`. */
const TAGS = {
  1: "array",
  4: "enum",
  13: "member",
  15: "pointer",
  19: "struct",
  23: "union",
  36: "basic",
} as const;
const [INCOMPLETE_FLAG, VECTOR_FLAG] = [1 << 2, 1 << 11];
/** Where LLVM 22 keeps the parts of a subprogram, a type and a subrange. */
const OPERANDS = { signature: 4, base: 5, members: 6, count: 0 };

/** A source-level type, or a member of a struct. */
export class DebugType {
  constructor(
    private readonly context: Context,
    private readonly node: Metadata,
  ) {}

  /** The types of a function's parameters, if it has full debug information. */
  static ofParameters(context: Context, func: Func): DebugType[] {
    const signature = childrenOf(context, api.GetSubprogram(func))[OPERANDS.signature];
    const [, ...parameters] = childrenOf(context, childrenOf(context, signature)[OPERANDS.base]);
    return parameters.flatMap((node) => (node ? [new DebugType(context, node)] : []));
  }

  get kind(): (typeof TAGS)[keyof typeof TAGS] | "vector" | "incomplete" | "alias" {
    const flags = debug.DITypeGetFlags(this.node);
    if (flags & INCOMPLETE_FLAG) return "incomplete";
    if (flags & VECTOR_FLAG) return "vector";
    return TAGS[(debug.GetDINodeTag(this.node) & 0xffff) as keyof typeof TAGS] ?? "alias";
  }

  get name(): string {
    return readText((length) => debug.DITypeGetName(this.node, length));
  }

  /** In bytes. An alias has 0. */
  get size(): number {
    return debug.DITypeGetSizeInBits(this.node) / 8;
  }

  /** Of a member, in bytes. */
  get offset(): number {
    return debug.DITypeGetOffsetInBits(this.node) / 8;
  }

  /** What an alias, a pointer, an array, a vector, an enum or a member is of. `void` is undefined. */
  get base(): DebugType | undefined {
    const base = childrenOf(this.context, this.node)[OPERANDS.base];
    return base && new DebugType(this.context, base);
  }

  get members(): DebugType[] {
    return this.#parts().map((node) => new DebugType(this.context, node));
  }

  /** Of an array or a vector, outermost first. A flexible array has 0. */
  get lengths(): number[] {
    return this.#parts().map((range) => {
      const count = elementsOf(this.context, range)[OPERANDS.count];
      return count ? Math.max(0, Number(api.ConstIntGetSExtValue(count))) : 0;
    });
  }

  #parts(): Metadata[] {
    const list = childrenOf(this.context, this.node)[OPERANDS.members];
    return childrenOf(this.context, list).filter((node) => node !== undefined);
  }
}
