/** Writes the files that are made from tables in the source. `npm run generate` runs it, and a test checks them. */
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { flagOf, OPTIONS, variableOf } from "../dist/support/options.js";
import { BUFFER, launchSchema } from "../dist/tools/subject/launch-schema.js";

function optionsPage() {
  const cell = (text) => text.replaceAll("|", "\\|");
  const rows = Object.entries(OPTIONS).map(([name, { type, help, otherwise }]) => {
    const flag = [flagOf(name), type.placeholder].filter(Boolean).join(" ");
    return `| \`${cell(flag)}\` | \`${name}\` | \`${variableOf(name)}\` | ${cell(help)} | ${cell(otherwise)} |`;
  });
  return `<!-- Generated from src/support/options.ts by \`npm run generate\`. -->
# Options

Each option is a flag of the command, a key in the library's options, and an environment variable. A flag or a key
beats the variable. A switch's variable is \`1\` or \`0\`.

| Flag | Library | Variable | Meaning | Default |
| --- | --- | --- | --- | --- |
${rows.join("\n")}

## Other variables

| Variable | Meaning |
| --- | --- |
| \`GLASSCL_TOOLCHAIN\` | The folder that holds LLVM's \`bin/\` and \`lib/\`, if it is not in a usual place. |
| \`XDG_CACHE_HOME\` | Its \`glasscl/built\` holds what is built once: the thread pool and the built-in library. |
| \`NO_COLOR\` | Turns colour off on a terminal. |
`;
}

/** A struct's fields may have any names, so an object that is no buffer is let through. */
function launchJsonSchema() {
  const value = v.union([v.number(), v.string(), v.boolean(), v.null(), v.array(v.unknown())]);
  const struct = v.record(v.string(), v.unknown());
  const schema = toJsonSchema(launchSchema(v.record(v.string(), v.union([BUFFER, value, struct]))), {
    // JSON has no other form for these than a number's.
    overrideSchema: ({ valibotSchema }) =>
      ["bigint", "nan"].includes(valibotSchema.type) ? { type: "number" } : undefined,
  });
  return `${JSON.stringify({ $schema: schema.$schema, title: "glasscl launch file", ...schema }, null, 2)}\n`;
}

export const GENERATED = { "docs/options.md": optionsPage, "schema/launch.schema.json": launchJsonSchema };

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, generate] of Object.entries(GENERATED)) {
    writeFileSync(new URL(`../${path}`, import.meta.url), generate());
  }
}
