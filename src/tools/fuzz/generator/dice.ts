/** Seeded choices. */
import { present } from "../../../support/errors.js";
import { wordStream } from "../../subject/random.js";

export class Dice {
  readonly word: () => number;

  constructor(seed: string) {
    this.word = wordStream(seed);
  }

  /** Both ends are included. */
  between(low: number, high: number): number {
    return low + Math.floor((this.word() / 2 ** 32) * (high - low + 1));
  }

  chance(share: number): boolean {
    return this.word() < share * 2 ** 32;
  }

  pick<const T>(choices: readonly T[]): T {
    return present(choices[this.between(0, choices.length - 1)], "a choice");
  }

  /** Runs one of the choices. `false` stands for one that does not apply. */
  oneOf<T>(...choices: ((() => T) | false)[]): T {
    return this.pick(choices.filter((choice) => choice !== false))();
  }
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}
