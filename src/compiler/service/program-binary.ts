/**
 * A program binary is the source with its headers and options, and code that only the build of glasscl that made it
 * uses. Any other build compiles the source again, so a binary outlives upgrades and moves between machines.
 * One for a GPU has PTX too, which is what runs on a machine that has no compiler.
 */
import { deserialize, serialize } from "node:v8";
import type { ProgramArtifact, ProgramRequest } from "../../opencl/artifact.js";
import { PTX_CONVENTION } from "../../opencl/ptx.js";
import { InputError } from "../../support/errors.js";
import { seal, unseal } from "../../support/sealed.js";
import { surveyToolchain } from "../../support/toolchain.js";
import { buildIdentity } from "./build-identity.js";

const NAME = "glasscl program ";
const VERSION = 1;

interface Contents {
  request: ProgramRequest;
  code?: { build: string; artifact: string; ptxConvention?: number };
}

export interface ProgramBinary {
  request: ProgramRequest;
  artifact?: ProgramArtifact;
}

/** The request made independent of the files on disk. */
export function withHeaders(request: ProgramRequest, headers: Record<string, string>): ProgramRequest {
  const linkWith = request.linkWith?.map((unit) => withHeaders(unit, headers));
  return { ...request, headers: { ...headers, ...request.headers }, linkWith };
}

export function encodeProgramBinary({ request, artifact }: ProgramBinary): Uint8Array {
  const contents: Contents = artifact
    ? {
        request: withHeaders(request, artifact.headers),
        code: {
          build: buildIdentity(),
          artifact: serialize({ ...artifact, headers: {} }).toString("base64"),
          ptxConvention: artifact.shipped && PTX_CONVENTION,
        },
      }
    : { request };
  return seal(NAME + VERSION, Buffer.from(JSON.stringify(contents)));
}

export function isProgramBinary(bytes: Uint8Array): boolean {
  return Buffer.from(NAME).equals(bytes.subarray(0, NAME.length));
}

export function decodeProgramBinary(binary: Uint8Array): ProgramBinary {
  const payload = unseal(NAME + VERSION, binary);
  if (!payload) {
    const version = new RegExp(`^${NAME}(\\d+)\\s`).exec(Buffer.from(binary.subarray(0, 32)).toString())?.[1];
    if (version === undefined) throw new InputError("this is not a glasscl program binary");
    if (Number(version) === VERSION) throw new InputError("the program binary is damaged");
    const remedy = "update glasscl, or compile the source again";
    throw new InputError(
      `the program binary has format ${version}, and this glasscl reads format ${VERSION}; ${remedy}`,
    );
  }
  const { request, code }: Contents = JSON.parse(payload.toString());
  const canCompile = surveyToolchain().missing.length === 0;
  if (!code || (canCompile ? code.build !== buildIdentity() : code.ptxConvention !== PTX_CONVENTION))
    return { request };
  const { shipped, ...artifact } = deserialize(Buffer.from(code.artifact, "base64"));
  return { request, artifact: { ...artifact, headers: request.headers, ...(!canCompile && { shipped }) } };
}
