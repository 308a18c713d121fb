/** The workloads at sizes that an interpreter finishes in seconds. Each has its buffers cut down to fit. */
import { parse } from "node:path";
import type { LaunchFlags } from "../tools/subject/subject.js";

/** A global size, and arguments as `--arg` takes them, where `a,b:N` gives buffers their length. */
export const SMALL_LAUNCHES: Record<string, [global: number[], args: string]> = {
  bitonic_block: [[16384], "in,out:16384"],
  black_scholes: [[262144], "spot,strike,years,call,put:262144"],
  convolve: [[128, 128], "in,out:16384 w=128 h=128"],
  hash_rounds: [[4096], "digest:4096"],
  heat2d: [[512, 512], "in,power,out:262144 w=512 h=512"],
  histogram: [[16384], "data:1048576 n=1048576"],
  kmeans: [[1280], "features:30000 nearest:1280 n=1250"],
  mandelbrot: [[1024, 320], "counts:327680 height=320"],
  matvec: [[256], "a:512000 y:256 rows=256"],
  monte_carlo: [[4096], "payoff:4096"],
  nbody: [[512], "bodies,acceleration:512 n=512"],
  raycast: [[96, 96], "shade:9216 size=96"],
  reduce_tree: [[131072], "in:131072 partial:512 n=131067"],
  saxpy: [[524288], "x,y:524288 n=524285"],
  scan_block: [[65536], "in,out:65536"],
  sgemm_naive: [[96, 96], "a,b,c:9216 n=96"],
  sgemm_tiled: [[96, 96], "a,b,c:9216 n=96"],
  sobel_rgba: [[480, 270], "in,out:129600 w=480 h=270"],
  spmv: [[16384], "start,count,y:16384 column,value:524288"],
  transpose: [[640, 480], "in,out:307200 w=640 h=480"],
  wide_items: [[1024], "seeds,out:1024"],
};

/** What makes a launch file small, if it is one of the workloads. */
export function smallFlags(path: string): LaunchFlags {
  const [global, args] = SMALL_LAUNCHES[parse(path).name] ?? [];
  const spell = (word: string) => {
    const [names = "", length] = word.split(":");
    return length ? names.split(",").map((name) => `${name}.length=${length}`) : word;
  };
  return { global, arg: args?.split(" ").flatMap(spell) };
}
