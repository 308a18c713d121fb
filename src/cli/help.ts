/** How `--help` is laid out: a command's own flags first, and then those that many commands share. */

import { join } from "node:path";
import { type Command, Help, type HelpConfiguration, type Option } from "commander";
import { PACKAGE_ROOT } from "../support/folders.js";

export const FLAG_GROUPS = {
  launch: "Launch (these override a launch file):",
  runtime: "Compiler and runtime:",
  device: "The device that a host program sees:",
};

/** One long flag would leave no room to wrap the description of any. */
const WIDEST_FLAG = 32;

const rankOf = (heading: string) => Object.values(FLAG_GROUPS).indexOf(heading);

export const HELP: HelpConfiguration = {
  groupItems<Item extends Command | Option>(all: Item[], visible: Item[], groupOf: (item: Item) => string) {
    const groups = [...Help.prototype.groupItems(all, visible, groupOf)];
    return new Map(groups.sort(([one], [other]) => rankOf(one) - rankOf(other)));
  },
  padWidth: (command, help) => Math.min(Help.prototype.padWidth(command, help), WIDEST_FLAG),
  formatItem(term, width, description, help) {
    const format = (first: string) => Help.prototype.formatItem.call(help, first, width, description, help);
    return term.length > width ? `  ${term}\n${format("")}` : format(term);
  },
};

export function describeFurther(name: string, examples: string[], page: string): string {
  const lines = examples.map((words) => `  glasscl ${name} ${words}`.trimEnd());
  return ["\nExamples:", ...lines, `\nThe manual: ${join(PACKAGE_ROOT, "docs", page)}`].join("\n");
}
