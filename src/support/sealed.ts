/** Bytes that are kept outside the process: a label that names their format and version, a checksum, then the bytes. */
import { createHash } from "node:crypto";

const CHECKSUM_BYTES = 32;

function checksum(label: string, payload: Uint8Array): Buffer {
  return createHash("sha256").update(label).update(payload).digest();
}

export function seal(label: string, payload: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(`${label}\n`), checksum(label, payload), payload]);
}

/** Gives undefined if the bytes have another label, or are damaged. */
export function unseal(label: string, sealed: Uint8Array): Buffer | undefined {
  const bytes = Buffer.from(sealed.buffer, sealed.byteOffset, sealed.length);
  const payload = bytes.subarray(Buffer.byteLength(label) + 1 + CHECKSUM_BYTES);
  const head = Buffer.concat([Buffer.from(`${label}\n`), checksum(label, payload)]);
  return head.equals(bytes.subarray(0, head.length)) ? payload : undefined;
}
