/** Arithmetic on counts of bytes and of work-items. */

export const roundUp = (value: number, multiple: number): number => Math.ceil(value / multiple) * multiple;

export const product = (sizes: readonly number[]): number => sizes.reduce((total, size) => total * size, 1);

export const powerOfTwoAbove = (count: number): number => 2 ** Math.ceil(Math.log2(count));

export const inChunks = <T>(items: readonly T[], length: number): T[][] =>
  Array.from({ length: Math.ceil(items.length / length) }, (_, chunk) =>
    items.slice(chunk * length, (chunk + 1) * length),
  );
