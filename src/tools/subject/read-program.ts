/** What a source or a program binary asks of the compiler, for a tool that compiles it in its own process. */

import { decodeProgramBinary, isProgramBinary } from "../../compiler/service/program-binary.js";
import type { ProgramRequest } from "../../opencl/artifact.js";
import { checkLiterals } from "../../opencl/source-text.js";
import { within } from "../../support/errors.js";
import { decodeText, readBytes } from "../../support/files.js";
import { LIMITS } from "../../support/limits.js";

export function readProgram(path: string, options: string): ProgramRequest {
  const bytes = readBytes(path, LIMITS.textBytes);
  if (!isProgramBinary(bytes))
    return { source: decodeText(checkLiterals(bytes, path), path), file: path, directory: process.cwd(), options };
  const { request } = within(path, () => decodeProgramBinary(bytes));
  return { ...request, options: `${request.options} ${options}`.trim() };
}
