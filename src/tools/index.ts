/** `glasscl/tools`: the command's tools as functions. Each takes an open launch, and gives plain data. */
/// <reference types="node" preserve="true" />
export { type AsmSettings, type Assembly, asm, asmOfModule, asmOfObject } from "./asm/asm.js";
export { disassemble } from "./asm/disassemble.js";
export { type CheckResult, type CheckSettings, check } from "./check/check.js";
export { describeFindings } from "./check/report.js";
export { toDot } from "./explain/dot.js";
export { type ExplainSettings, type Explanation, explain } from "./explain/explain.js";
export { readListing } from "./explain/listing.js";
export { explanationPage } from "./explain/page.js";
export { selectSnapshots } from "./explain/stages.js";
export { profilePage } from "./profile/page.js";
export { type ProfileSettings, profile } from "./profile/profile.js";
export type { Profile } from "./profile/summarise.js";
export { toTrace } from "./profile/trace.js";
export { type RunResult, type RunSettings, run } from "./run.js";
export { Sources } from "./sources.js";
export { launchOf, type OpenLaunch, openLaunch } from "./subject/open.js";
