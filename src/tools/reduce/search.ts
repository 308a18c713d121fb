/**
 * The one search. A reduction only lists what may go; this tries the whole list, then its halves, and so on, several
 * at a time. Answers are taken in the order of the questions, so the result does not depend on timing.
 */

export interface Choices<Subject> {
  count: number;
  /** Whether the choices are alternatives, to be tried one by one from the first. */
  isSingly?: boolean;
  /** The subject with these choices made, or undefined if those that are `added` gain nothing. */
  apply(made: readonly number[], added: readonly number[]): Subject | undefined;
}

export interface Judge<Subject> {
  jobs: number;
  test(candidate: Subject): Promise<boolean>;
  accept(candidate: Subject): void | Promise<void>;
}

export async function search<Subject>(choices: Choices<Subject>, judge: Judge<Subject>): Promise<void> {
  const all = Array.from({ length: choices.count }, (_, index) => index);
  const waiting = choices.isSingly ? all.map((index) => [index]) : all.length > 0 ? [all] : [];
  const flying: { chunk: number[]; base: readonly number[]; candidate: Subject; answer: Promise<boolean> }[] = [];
  let made: readonly number[] = [];
  /** After two successes in a row, each candidate is built on the one before it, in the hope that it holds too. */
  let streak = 0;
  const startsWith = (whole: readonly number[], part: readonly number[]) =>
    part.every((each, at) => whole[at] === each);

  for (;;) {
    while (flying.length < judge.jobs) {
      const chunk = waiting.shift();
      if (!chunk) break;
      const last = streak >= 2 && !choices.isSingly ? flying.at(-1) : undefined;
      const base = last && startsWith(last.base, made) ? [...last.base, ...last.chunk] : made;
      const candidate = choices.apply(base, chunk);
      if (candidate !== undefined) flying.push({ chunk, base, candidate, answer: judge.test(candidate) });
    }
    const first = flying.shift();
    if (!first) return;
    const { chunk, base, candidate, answer } = first;
    const holds = await answer;
    streak = holds ? streak + 1 : 0;
    if (holds && startsWith(base, made)) {
      made = [...base, ...chunk];
      await judge.accept(candidate);
    } else if (!holds && startsWith(made, base)) {
      // The later half comes first, since later code leans on earlier.
      const middle = chunk.length >> 1;
      if (middle > 0) waiting.push(chunk.slice(middle), chunk.slice(0, middle));
    } else waiting.unshift(chunk);
  }
}

/** The least `n` from 0 to `most` for which `holds`, given that it holds for `most`. */
export async function bisect(most: number, holds: (n: number) => Promise<boolean>): Promise<number> {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (await holds(middle)) high = middle;
    else low = middle + 1;
  }
  return high;
}
