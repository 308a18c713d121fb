// Draws a Julia set with julia.cl, and times it. `npm start` runs this.
import { readFileSync } from "node:fs";
import { compile } from "glasscl";

const [width, height, limit] = [1920, 1080, 200];
const steps = new Int32Array(width * height);

const program = await compile(readFileSync(new URL("julia.cl", import.meta.url), "utf8"));
const julia = program.kernel("julia");
const draw = () => julia.run({ global: [width, height] }, { steps, c: [-0.8, 0.156], limit });

// A kernel that keeps running is tuned in the background.
const first = await draw();
while (!(await draw()).settled) await julia.waitForCompiler();
const hot = await draw();

const shades = " .:-=+*#%@";
for (let y = 22; y < height; y += 45) {
  const row = steps.subarray(y * width, (y + 1) * width).filter((_, x) => x % 24 === 12);
  console.log(Array.from(row, (step) => shades[Math.floor((step / limit) ** 0.8 * 9)]).join(""));
}

const total = steps.reduce((sum, step) => sum + step, 0);
const milliseconds = ({ seconds }) => `${(seconds * 1000).toFixed(1)} ms`;
console.log(`${width} × ${height} pixels in ${milliseconds(hot)} (${milliseconds(first)} before tuning):`);
console.log(
  `${(total / hot.seconds / 1e9).toFixed(1)} billion steps a second, on ${hot.threads} threads of ${hot.block.lanes} lanes`,
);
