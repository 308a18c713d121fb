/** What a host may ask about a kernel's sub-groups. builtins/sub-group.cl is the device's side of this. */
import { DEFAULT_SUB_GROUP_SIZE } from "../../opencl/features.js";
import { WARP_LANES } from "../../opencl/ptx.js";
import { type Entries, word } from "../entry.js";
import { type Question, query, words } from "../query.js";
import { demand } from "../status.js";
import { deviceOrNull, kernel } from "./kernel.js";

interface Subject {
  size: number;
  mostItems: number;
  /** The host's input: a local size, or a count. */
  input: () => number[];
  question: Question;
}

/** Sub-groups lie along x, and where there are several rows their size divides a row. */
function divide({ size, input }: Subject): { span: number; count: number } {
  const [x = 1, y = 1, z = 1] = input();
  demand(x * y * z > 0, "INVALID_VALUE");
  const span = y * z > 1 ? Math.min(size, x & -x) : size;
  return { span, count: Math.ceil(x / span) * y * z };
}

function localSizeFor({ size, mostItems, input, question }: Subject): Uint8Array {
  const [count = 0] = input();
  const sizes = count * size <= mostItems && count > 0 ? [count * size, 1, 1] : [0, 0, 0];
  return words(...sizes.slice(0, Math.max(question.room / 8, 1)));
}

const info = query(
  [kernel, deviceOrNull],
  ([target, device], question): Subject => {
    const {
      kernel: { signature },
      description,
    } = target.on(device);
    const { call } = question;
    const input = () => {
      const [bytes, address] = [call.word(3), call.word(4)];
      demand(address && [8, 16, 24].includes(bytes), "INVALID_VALUE");
      return call.readWords(address, bytes / 8);
    };
    const size = signature.subGroupSize ?? (description.kind === "cuda" ? WARP_LANES : DEFAULT_SUB_GROUP_SIZE);
    return { size, mostItems: description.mostGroupItems, input, question };
  },
  {
    MAX_SUB_GROUP_SIZE_FOR_NDRANGE: [0x2033, (subject) => words(divide(subject).span)],
    SUB_GROUP_COUNT_FOR_NDRANGE: [0x2034, (subject) => words(divide(subject).count)],
    LOCAL_SIZE_FOR_SUB_GROUP_COUNT: [0x11b8, localSizeFor],
    // In a group whose rows have one item each, every item is a sub-group.
    MAX_NUM_SUB_GROUPS: [0x11b9, ({ mostItems }) => words(mostItems)],
    COMPILE_NUM_SUB_GROUPS: [0x11ba, words(0)],
    COMPILE_SUB_GROUP_SIZE_INTEL: [0x410a, ({ size }) => words(size)],
  },
  [word, word],
);

export const SUB_GROUP_ENTRIES: Entries = { clGetKernelSubGroupInfo: info, clGetKernelSubGroupInfoKHR: info };
