/** The plug-in that reads the clock at the start and the end of each basic block. */
import type { Plugin } from "../../compiler/plugins.js";
import { insertSpans } from "./probes.js";

export default { beforeInline: [insertSpans] } satisfies Plugin;
