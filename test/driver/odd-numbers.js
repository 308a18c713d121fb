// Numbers that are likely to be at the edge of a check.
const SMALL = [0, 1, 2, 3, 4, 7, 8, 16, 24, 64];
const LARGE = [128, 255, 256, 4096, 65536, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 53, 2n ** 63n, -1];

export const smallNumber = (dice) => BigInt(dice.pick(SMALL));

export function oddNumber(dice, near = 0n) {
  const neighbours = [near + 1n, near - 1n, near + 2n ** 32n, near ^ (1n << BigInt(dice.between(0, 11)))];
  return BigInt.asUintN(64, BigInt(dice.pick(dice.pick([SMALL, LARGE, neighbours]))));
}
