/** Colours one line at a time, since only the lines in view are ever drawn. */
import { element } from "./element.js";

const C_WORDS = `if else for while do switch case default break continue return const static inline struct union enum typedef
  void bool unsigned true false sizeof`;

/** @param {string} comment @param {string} name @param {string} keywords */
const grammar = (comment, name, keywords) =>
  new RegExp(
    [
      `(?<comment>${comment})`,
      String.raw`(?<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)')`,
      `(?<name>${name})`,
      String.raw`\b(?<keyword>${keywords.split(/\s+/).join("|")})\b`,
      String.raw`\b(?<number>\d[\w.]*)`,
    ].join("|"),
    "g",
  );

const C_COMMENT = String.raw`//.*|/\*.*?(?:\*/|$)|^\s*\*(?: .*|/|$)`;
const DIRECTIVE = String.raw`^\s*#\s*[a-z]+\b`;

const GRAMMARS = {
  opencl: grammar(
    C_COMMENT,
    DIRECTIVE,
    String.raw`${C_WORDS} (?:__)?(?:kernel|global|local|constant|private) size_t (?:u?(?:char|short|int|long)|half|float|double)\d*`,
  ),
  cpp: grammar(
    C_COMMENT,
    DIRECTIVE,
    `${C_WORDS} auto char class constexpr decltype int namespace nullptr private public template this typename using`,
  ),
  tablegen: grammar(
    C_COMMENT,
    String.raw`${DIRECTIVE}|[$!]\w+`,
    "class def defm defset defvar multiclass let in foreach include field bit bits code dag int list string true false",
  ),
  llvm: grammar(
    ";.*",
    String.raw`[%@!][\w.$-]+`,
    String.raw`define declare br switch ret call load store phi select label ptr void half float double i\d+`,
  ),
  assembly: grammar(String.raw`(?:[;#]\s|//).*`, String.raw`%\w+|^[\w.$]+:`, String.raw`(?<=^\s*)[a-z][\w.]*`),
  text: /(?!)/g,
};

/** Past this length the rest of a line is left plain. */
const LONGEST_COLOURED = 2000;

/** @param {string} line @param {import("../page.js").Listing["language"]} language */
export function highlight(line, language) {
  const parts = [];
  let done = 0;
  for (const { 0: text, index, groups = {} } of line.slice(0, LONGEST_COLOURED).matchAll(GRAMMARS[language])) {
    const className = Object.keys(groups).find((kind) => groups[kind] !== undefined);
    parts.push(line.slice(done, index), element("span", { className }, text));
    done = index + text.length;
  }
  return [...parts, line.slice(done)];
}
