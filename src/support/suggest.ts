/** Guesses the name that was meant. */
import { closest, distance } from "fastest-levenshtein";

/** A line to add to an error, in the form that commander gives commands and flags. It is empty if no name is near. */
export function suggest(given: string, names: readonly string[]): string {
  const name = closest(given, names);
  return name && distance(given, name) <= Math.ceil(given.length / 4) ? `\n(Did you mean ${name}?)` : "";
}
