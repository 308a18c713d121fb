// A home for other people's OpenCL programs, in which glasscl must have nothing to say.
import assert from "node:assert/strict";
import { Home } from "../../dist/bench/homes.js";
import { buildIcdFile } from "../../dist/driver/link/stub.js";

const GLASSCL = { icd: buildIcdFile(), environment: {} };

export class TestHome extends Home {
  /** It lasts as long as the test whose `context` this is. */
  constructor(context, platform = GLASSCL) {
    super(platform);
    context.after(() => this[Symbol.dispose]());
  }

  run(...inputs) {
    const result = super.run(...inputs);
    assert.doesNotMatch(result.output, /^glasscl: |could not tune/m);
    return result;
  }
}
