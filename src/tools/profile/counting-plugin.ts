/** The plug-in that counts the work-items that enter each basic block. */
import type { Plugin } from "../../compiler/plugins.js";
import { insertCounters, lowerCounters } from "./probes.js";

export default { beforeInline: [insertCounters], beforeCodegen: [lowerCounters] } satisfies Plugin;
