/** What a source or a program binary asks of the compiler, for a tool that compiles it in its own process. */
import { decodeProgramBinary, isProgramBinary } from "../../compiler/service/program-binary.js";
import type { ProgramRequest } from "../../opencl/artifact.js";
import { decodeText, readBytes, TEXT_LIMIT } from "../../support/files.js";

export function readProgram(path: string, options: string): ProgramRequest {
  const bytes = readBytes(path, TEXT_LIMIT);
  if (!isProgramBinary(bytes))
    return { source: decodeText(bytes, path), file: path, directory: process.cwd(), options };
  const { request } = decodeProgramBinary(bytes);
  return { ...request, options: `${request.options} ${options}`.trim() };
}
