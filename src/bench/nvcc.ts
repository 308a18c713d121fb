/** The GPU's peer where NVIDIA's OpenCL is absent: a workload, respelt as CUDA C++ and built by nvcc. */
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { split } from "shlex";
import type { Program } from "../runtime/program.js";
import { InputError, present } from "../support/errors.js";
import { PACKAGE_ROOT } from "../support/folders.js";
import { Scratch } from "../support/scratch.js";

/** What a header cannot do. A `local` parameter arrives as an offset, as it does in glasscl's own PTX. */
function toCuda(source: string): string {
  const localParameter = /\blocal (\w+)\* (\w+)/g;
  return source
    .replace(/\bkernel (void \w+\([^)]*\)) \{/g, (_, heading: string) => {
      const pointers = [...heading.matchAll(localParameter)].map(
        ([, type, name]) => `auto ${name} = (${type}*)(local_arguments + ${name}_at);`,
      );
      return `extern "C" __global__ ${heading.replace(localParameter, "size_t $2_at")} { ${pointers.join(" ")}`;
    })
    .replace(/^(?=\w+ \w+\(.*\{$)/gm, "__device__ ")
    .replace(/\bglobal /g, "")
    .replace(/\bconstant /g, "const ")
    .replace(/\blocal /g, "__shared__ ")
    .replace(/\((float[34])\)\(/g, "$1(")
    .replace(/\.xyz\b/g, ".xyz()");
}

function buildWithNvcc(source: string, options: string, gpu: string): Uint8Array {
  using scratch = new Scratch("nvcc");
  const { folder } = scratch;
  writeFileSync(join(folder, "kernel.cu"), toCuda(source));
  const flags = [
    `-arch=${gpu}`,
    `--fmad=${!source.includes("FP_CONTRACT OFF")}`,
    ...split(options).filter((word) => !word.startsWith("-cl-")),
  ];
  const words = ["-ptx", "-w", ...flags, "-include", join(PACKAGE_ROOT, "bench/opencl.cuh"), "kernel.cu"];
  const { status, stderr } = spawnSync("nvcc", words, { cwd: folder, encoding: "utf8" });
  if (status !== 0) throw new InputError(`nvcc cannot build it: ${stderr?.split("\n")[0]}`);
  return readFileSync(join(folder, "kernel.ptx"));
}

/** Makes a program's kernel run nvcc's code, through the same launch path. Threads past the global size do not leave. */
export function replaceWithNvcc(program: Program, name: string): void {
  const { request, options, artifact, device } = program;
  const { gpu = "" } = device.processor(options);
  const signature = present(program.kernels.find((kernel) => kernel.name === name));
  const own = device.build(program.aheadOfTime(signature), options, "foreground").wait();
  artifact.shipped = { [name]: { ...own, object: buildWithNvcc(request.source, request.options, gpu) } };
}
