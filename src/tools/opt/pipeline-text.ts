/** LLVM's syntax for pipelines, which ours share: `a,function(b<option>,loop(c))`. */

import { InputError } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";

/** The items of a list, without looking into their brackets. */
export function splitPipeline(text: string): string[] {
  const items = [""];
  let depth = 0;
  for (const character of text.replace(/\s/g, "")) {
    if ("(<".includes(character) && ++depth > LIMITS.nesting) {
      throw new InputError(`the pipeline is nested more than ${LIMITS.nesting} deep`);
    }
    if (")>".includes(character) && --depth < 0) break;
    if (character === "," && depth === 0) items.push("");
    else items[items.length - 1] += character;
  }
  if (depth !== 0) throw new InputError(`the brackets do not match in the pipeline "${text}"`);
  return items.filter(Boolean);
}

/** The passes that hold no others, in order. */
export function leavesOf(items: string[]): string[] {
  return items.flatMap((item) => {
    const [, , inner] = /^([^(]*)\((.*)\)$/.exec(item) ?? [];
    return inner === undefined ? [item] : leavesOf(splitPipeline(inner));
  });
}

/** The same nest with only some of its leaves, which `keeps` is asked about by their places in `leavesOf`. */
export function keepLeaves(items: string[], keeps: (index: number) => boolean): string[] {
  let index = 0;
  const prune = (item: string): string[] => {
    const [, adaptor, inner] = /^([^(]*)\((.*)\)$/.exec(item) ?? [];
    if (inner === undefined) return keeps(index++) ? [item] : [];
    const kept = splitPipeline(inner).flatMap(prune);
    return kept.length > 0 ? [`${adaptor}(${kept})`] : [];
  };
  return items.flatMap(prune);
}
