/** A private folder for files that do not outlive some piece of work. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt } from "./files.js";

export class Scratch implements Disposable {
  readonly folder: string;

  constructor(purpose: string) {
    const create = () => mkdtempSync(join(tmpdir(), `glasscl-${purpose}-`));
    this.folder = attempt(`create a folder in ${tmpdir()} (TMPDIR chooses another)`, create);
  }

  /** It tries again, since a process that has just been ended may still be writing there. */
  [Symbol.dispose](): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
