/** Patterns for the names of kernels, in which `*` stands for any text. */

export const isNamePattern = (pattern: string): boolean => /^[\p{ID_Continue}$*]+$/u.test(pattern);

/** Matches the names that fit any of the patterns. */
export function matchNames(...patterns: string[]): RegExp {
  return new RegExp(`^(?:${patterns.join("|").replaceAll("$", "\\$").replace(/\*+/g, ".*")})$`);
}
