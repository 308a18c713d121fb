/** Silences findings that are meant: by a comment in the source, or by a file that names kinds and kernels. */
import { InputError } from "../../support/errors.js";
import { readText } from "../../support/files.js";
import { isNamePattern, matchNames } from "../../support/wildcards.js";
import { type Finding, KINDS } from "./finding.js";

export interface Suppression {
  kind: string;
  /** `*` stands for any characters. */
  kernel: string;
}

/** Each line is `KIND KERNEL`, and `#` starts a comment. */
export function readSuppressions(paths: readonly string[] = []): Suppression[] {
  return paths.flatMap((path) =>
    readText(path)
      .split(/\r\n?|\n/)
      .flatMap((line, index) => {
        const [kind = "", kernel = "", ...rest] = line.replace(/#.*/, "").trim().split(/\s+/);
        if (!kind) return [];
        const refuse = (problem: string) => new InputError(`${path}:${index + 1}: ${problem}`);
        if (!isNamePattern(kernel) || rest.length > 0) {
          throw refuse('a suppression is a kind and a kernel\'s name, such as "race scan_*"');
        }
        if (kind !== "*" && !Object.hasOwn(KINDS, kind)) {
          throw refuse(`there is no kind "${kind}"; the kinds are ${Object.keys(KINDS).join(", ")}`);
        }
        return [{ kind, kernel }];
      }),
  );
}

const COMMENT = /(?:\/\/|\/\*).*?\bglasscl-ignore:([\w\s,-]*)/;

const silences = (text: string, kind: string) =>
  COMMENT.exec(text)?.[1]
    ?.split(/[\s,]+/)
    .includes(kind);

export function isSuppressed({ kind, kernel = "", stack, other }: Finding, suppressions: Suppression[]): boolean {
  const frames = [...stack, ...(other?.stack ?? [])];
  return (
    frames.some(({ text, comment = "" }) => silences(text, kind) || silences(comment, kind)) ||
    suppressions.some((each) => ["*", kind].includes(each.kind) && matchNames(each.kernel).test(kernel))
  );
}
