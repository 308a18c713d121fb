/** OpenCL C as tokens, which need not make a program, and a plain layout for them. */

export interface Token {
  text: string;
  start: number;
  end: number;
}

const PARTS = [
  /\/\/.*|\/\*[\s\S]*?\*\//,
  // A directive is one token.
  /(?<=^[ \t]*)#(?:\\\r?\n|\/\*[\s\S]*?\*\/|.)*/,
  /"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/,
  /\.?\d(?:[eEpP][-+]|[\w.])*/,
  /[\w$\u0080-\uffff]+/,
  /\.\.\.|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S/,
];
const TOKEN = new RegExp(PARTS.map(({ source }) => source).join("|"), "gm");

/** Comments are left out. */
export function tokenise(text: string): Token[] {
  return Array.from(text.matchAll(TOKEN), ({ 0: token, index }) => ({
    text: token,
    start: index,
    end: index + token.length,
  })).filter((token) => !/^\/[/*]/.test(token.text));
}

const isName = (text: string): boolean => /^[A-Za-z_]/.test(text);

/** For each opening bracket that has one, the index of its closing bracket. */
export function matchBrackets(tokens: Token[]): Map<number, number> {
  const open: number[] = [];
  const pairs = new Map<number, number>();
  for (const [index, { text }] of tokens.entries()) {
    if ("([{".includes(text)) open.push(index);
    else if (")]}".includes(text)) pairs.set(open.pop() ?? -1, index);
  }
  return pairs;
}

/** An edit takes an item out of a list and leaves the comma. */
function dropStrayCommas(tokens: Token[]): Token[] {
  const kept: Token[] = [];
  for (const token of tokens) {
    const last = kept.at(-1)?.text ?? "(";
    if (token.text === "," && "({,".includes(last)) continue;
    if (last === "," && ");}".includes(token.text)) kept.pop();
    kept.push(token);
  }
  return kept;
}

/** One statement to a line, indented by braces. Within a line, spaces stay where they were. */
export function layOut(text: string): string {
  const tokens = dropStrayCommas(tokenise(text));
  const lines: string[] = [];
  /** For each open block, whether its statement goes on after it, as in `do {} while` or `struct {} name`. */
  const blocks: boolean[] = [];
  let [line, nesting] = ["", 0];
  const endLine = () => {
    if (line) lines.push(line);
    line = "";
  };

  for (const [index, { text: token, start }] of tokens.entries()) {
    const [before, after] = [tokens[index - 1], tokens[index + 1]?.text];
    const opensBlock = token === "{" && nesting === 0 && before?.text !== "=";
    const closesBlock = token === "}" && nesting === 0;
    if (token.startsWith("#") || closesBlock) endLine();
    const goesOn = closesBlock && (blocks.pop() || after === "else");
    const isTight = !before || before.end === start || "([".includes(before.text) || ")];,".includes(token);
    line += (line ? (isTight ? "" : " ") : "  ".repeat(blocks.length)) + token;

    if (opensBlock)
      blocks.push(before?.text === "do" || (before?.text !== ")" && /\b(struct|union|enum)\b/.test(line)));
    else if ("([{".includes(token)) nesting++;
    else if (")]}".includes(token) && !closesBlock) nesting = Math.max(0, nesting - 1);
    if (token.startsWith("#") || opensBlock || (closesBlock && !goesOn) || (token === ";" && nesting === 0)) endLine();
  }
  endLine();
  return lines.map((each) => `${each}\n`).join("");
}

/** Every edit must make this less, so that the search ends: fewer tokens, then fewer names, then fewer characters. */
export function weigh(text: string): number {
  const tokens = tokenise(text);
  return tokens.reduce((weight, { text: token }) => weight + 2 ** 20 + (isName(token) ? 2 ** 10 : 0) + token.length, 0);
}
