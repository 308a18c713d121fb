/** In a sandbox's process, says what it is doing, where the parent can read it even after a crash. */
import { writeSync } from "node:fs";

const STEP_DESCRIPTOR = 4;
export const STARTING = "starting";

let entered = 0;
let current = "";

/** Each step has the whole time limit. The count tells two steps of one name apart. */
export function enterStep(name: string): void {
  current = name;
  writeSync(STEP_DESCRIPTOR, `${++entered} ${name}\n`, 0);
}

export const currentStep = (): string => current;
