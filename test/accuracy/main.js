/**
 * `npm run accuracy -- [NAME...]`: prints each function's worst error, as the table of docs/accuracy.md. One-argument
 * float functions get all 2^32 inputs. Options such as the CPU and the threads come from the environment.
 */
import { FUNCTIONS } from "./functions.js";
import { prepareSamples } from "./sample.js";
import { sweep } from "./sweep.js";

const SAMPLES = 20_000;

const names = process.argv.slice(2);
const unknown = names.filter((name) => !FUNCTIONS.some((row) => row.name === name));
if (unknown.length > 0) throw new Error(`there is no function ${unknown.join(", ")}`);

async function sampled(typeName, row) {
  const run = await prepareSamples(typeName, SAMPLES, [row]);
  return (await run({ tier: "quick" })).functions[0];
}

function cell({ error, input }, { name, limit }) {
  if (!(error <= limit)) {
    console.error(`${name}(${input}) is ${error} ULP out`);
    process.exitCode = 1;
  }
  return error === 0 ? "0" : (Math.ceil(error * 100) / 100).toFixed(error < 100 ? 2 : 0);
}

console.log("| Function | Limit | float | double |\n| --- | ---: | ---: | ---: |");
for (const row of FUNCTIONS.filter(({ name }) => names.length === 0 || names.includes(name))) {
  const isSwept = row.takes === "" && !row.sampledOnly;
  const floats = [await sampled("float", row), ...(isSwept ? [await sweep(row)] : [])];
  const float = cell(floats.toSorted((a, b) => b.error - a.error)[0], row) + (isSwept ? " *" : "");
  const double = row.loose ? "" : cell(await sampled("double", row), row);
  console.log(`| \`${row.name.replace(/ |$/, "`$&")} | ${row.limit} | ${float} | ${double} |`);
}
